// /settings: where the files are, and the user's own editor on one of them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { oneOf, refuse, type Command, type Context } from "./command.ts";

const FILES = ["config", "models"] as const;

/** The editor is a command line, such as "code --wait". The path is a variable, so it needs no quoting. */
async function runEditor(editor: string, file: string): Promise<void> {
  const reference = process.platform === "win32" ? "%BR0AGENT_FILE%" : "$BR0AGENT_FILE";
  const env = { ...process.env, BR0AGENT_FILE: file };
  const child = spawn(`${editor} "${reference}"`, { shell: true, stdio: "inherit", env });
  await once(child, "exit");
  if (child.exitCode !== 0) refuse(`The editor, ${editor}, did not end well.`);
}

function showPlaces({ app, terminal }: Context): void {
  const { locations, configAtStart } = app.settings;
  const lines = [
    `config    ${locations.configFile}`,
    `models    ${locations.modelsFile}`,
    `rules     ${app.settings.config().userRulesPath}`,
    `sessions  ${configAtStart.sessions.dir}`,
  ];
  terminal.print(lines.join("\n"));
  terminal.print("/settings config and /settings models open one in $EDITOR.", "faint");
}

async function edit({ app, terminal }: Context, name: (typeof FILES)[number]): Promise<void> {
  const { configFile, modelsFile } = app.settings.locations;
  const file = name === "config" ? configFile : modelsFile;
  const editor = process.env.VISUAL || process.env.EDITOR;
  if (!editor) refuse(`EDITOR is not set, so open ${file} yourself.`);
  await terminal.lend(() => runEditor(editor, file));
  if (app.settings.warnings().length === 0) terminal.print(`${file} is valid.`);
}

export const settings: Command = {
  summary: "Show the settings files, or edit one",
  argument: "config or models",
  choices: () => FILES,
  async run(context, name) {
    if (name === "") showPlaces(context);
    else await edit(context, oneOf(name, FILES));
    for (const warning of context.app.settings.warnings()) context.terminal.print(warning, "error");
  },
};
