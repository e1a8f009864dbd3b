// `br0agent acp`: serves one editor on stdin and stdout, until it goes.
import { Writable } from "node:stream";
import { AcpServer } from "../integrations/acp/server/server.ts";
import { WholeSessions } from "../whole-sessions.ts";
import type { Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { onStopSignal, SETUP_ADVICE, warn } from "./terminal.ts";

const FLUSH_MS = 2000;

/** From here on, whatever else writes to stdout, such as a plugin, reaches stderr. */
function takeStdout(): Writable {
  const { stdout, stderr } = process;
  const write = stdout.write.bind(stdout);
  const frames = new Writable({
    writev: (pieces, done) =>
      write(Buffer.concat(pieces.map(({ chunk }) => chunk as Buffer)), done),
  });
  stdout.write = stderr.write.bind(stderr);
  return frames;
}

export async function serveAcp(args: Arguments): Promise<number> {
  const app = await openApp(args, { hasUser: true });
  for (const warning of app.settings.warnings()) warn(warning);
  const named = args.flags.get("--model");
  const model = named && app.settings.profile(named).modelKey;
  if (process.stdin.isTTY) warn("This command is for an editor to run. Ctrl+C ends it.");
  const host = {
    app,
    wholeSessions: new WholeSessions(app),
    model,
    setupAdvice: SETUP_ADVICE,
    warn,
  };
  const output = takeStdout();
  const server = new AcpServer(host, { input: process.stdin, output });
  onStopSignal(() => server.stop());
  await server.ended();
  await app.close();
  // An editor that no longer reads would keep the last frames from ever being flushed.
  setTimeout(() => process.exit(0), FLUSH_MS).unref();
  await new Promise((resolve) => output.end(resolve));
  return 0;
}
