import { App } from "../app.ts";
import { namedFiles, type Arguments } from "./arguments.ts";

/** For a command that serves no page. */
export async function openApp(args: Arguments, { hasUser = false } = {}): Promise<App> {
  const approvesAll = args.flags.has("--yes");
  const app = await App.open({
    files: namedFiles(args),
    environment: process.env,
    approvesAll,
    hasUser,
    hasPage: false,
    isPure: args.flags.has("--pure"),
  });
  app.settings.projects.trustsAll = args.flags.has("--trust");
  return app;
}
