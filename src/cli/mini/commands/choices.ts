// What the next run uses: /model, /mode and /approvals.
import type { Profile } from "../../../config/models.ts";
import type { ApprovalLevel } from "../../../protocol/asks.ts";
import { SLASH_COMMANDS } from "../../../protocol/commands.ts";
import { MODE } from "../../../protocol/names.ts";
import { formatTokens } from "../../../protocol/text.ts";
import { formatTable } from "../../table.ts";
import { oneOf, pick, type Command, type Context } from "./command.ts";

const MODES = Object.values(MODE);
const LEVELS = ["none", "commands", "changes"] as const;
const LEVEL_MEANINGS: Record<ApprovalLevel, string> = {
  none: "Only what a rule or a guard names asks first.",
  commands: "Commands ask first.",
  changes: "Commands and edits ask first.",
};

const namesOf = (profile: Profile): string[] => [profile["model-id"], profile.label];

function listModels({ app, chat, terminal }: Context): void {
  const rows = app.settings
    .profiles()
    .map((profile, index) => [
      profile.modelKey === chat.profile?.modelKey ? "*" : "",
      String(index + 1),
      ...namesOf(profile),
      formatTokens(profile.contextLength),
    ]);
  terminal.print(formatTable(["", "N", "ID", "LABEL", "WINDOW"], rows).trimEnd());
  terminal.print("/model with a number or a name picks one, and /login adds one.", "faint");
}

export const model: Command = {
  summary: "List the models, or change to one",
  argument: "number or name",
  choices: ({ app }) => [...new Set(app.settings.profiles().map((one) => one["model-id"]))],
  async run(context, name) {
    const { app, chat, terminal } = context;
    if (name === "") return listModels(context);
    const profiles = app.settings.profiles();
    const byKey = profiles.find(({ modelKey }) => modelKey === name);
    await chat.choose({ model: (byKey ?? pick(name, profiles, namesOf, "model")).modelKey });
    terminal.print(`The model is ${chat.modelLabel}.`);
  },
};

export const mode: Command = {
  ...SLASH_COMMANDS.mode,
  choices: () => MODES,
  async run({ chat, terminal }, name) {
    if (name !== "") await chat.choose({ mode: oneOf(name, MODES) });
    terminal.print(`The mode is ${chat.mode}.`);
  },
};

export const approvals: Command = {
  summary: "Set what asks first",
  argument: "none, commands or changes",
  choices: () => LEVELS,
  async run({ app, chat, terminal }, name) {
    if (name !== "") await chat.choose({ approvalLevel: oneOf(name, LEVELS) });
    const { approvesAll } = app.services;
    terminal.print(approvesAll ? "With --yes, nothing asks." : LEVEL_MEANINGS[chat.approvalLevel]);
  },
};
