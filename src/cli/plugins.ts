// `br0agent plugin …`: the same list and switches as the page's settings.
import { entryFrom, PluginManager } from "../integrations/plugins/manager.ts";
import type { PluginAction, PluginView } from "../protocol/extensions.ts";
import type { Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { forTerminal, warn } from "./terminal.ts";

const OUTCOMES: Record<PluginAction, string> = {
  add: "is added",
  rm: "is removed; its files stay where they are",
  on: "is on",
  off: "is off",
};

const print = (lines: string[]): void =>
  void process.stdout.write(`${forTerminal(lines.join("\n"))}\n`);

async function managerFor(args: Arguments): Promise<PluginManager> {
  return new PluginManager(await (await openApp(args)).extensions());
}

function rowOf({ name, state, entry, description }: PluginView, nameWidth: number): string {
  const words = [description, entry ? `(${entry})` : "(bundled)"].filter(Boolean).join(" ");
  return `${name.padEnd(nameWidth)}  ${state.padEnd(6)}  ${words}`;
}

export async function listPlugins(args: Arguments): Promise<number> {
  const { plugins } = await (await managerFor(args)).list();
  const width = Math.max(...plugins.map(({ name }) => name.length));
  print(
    args.flags.has("--json")
      ? [JSON.stringify({ plugins })]
      : plugins.map((one) => rowOf(one, width)),
  );
  for (const warning of plugins.flatMap(({ warnings }) => warnings)) warn(warning);
  return 0;
}

export async function showPlugin(args: Arguments): Promise<number> {
  const manager = await managerFor(args);
  const name = manager.knownName(manager.entryAt(args.operand ?? "", process.cwd()));
  const plugins = (await manager.list()).plugins.filter((one) => one.name === name);
  for (const plugin of plugins) {
    const details = [...(plugin.file ? [plugin.file] : []), ...plugin.adds, ...plugin.warnings];
    const lines = [rowOf(plugin, 0), ...details.map((line) => `  ${line}`)];
    print(args.flags.has("--json") ? [JSON.stringify(plugin)] : lines);
  }
  return 0;
}

export function changePlugin(action: PluginAction): (args: Arguments) => Promise<number> {
  return async (args) => {
    const { operand = "" } = args;
    const [manager, folder] = [await managerFor(args), process.cwd()];
    const given = action === "add" ? entryFrom(operand, folder) : manager.entryAt(operand, folder);
    const name = await manager.change(action, given);
    print([`${name} ${OUTCOMES[action]}. That applies from the next turn.`]);
    return 0;
  };
}
