// /memory: a project's facts and skills, and the decisions on what the learning review has proposed.
import { shelfAt } from "../../../agent/skills.ts";
import { ProjectMemory } from "../../../knowledge/memory/project-memory.ts";
import type { Proposals } from "../../../knowledge/memory/proposals.ts";
import { SLASH_COMMANDS } from "../../../protocol/commands.ts";
import type { MemoryView, Proposal } from "../../../protocol/memory.ts";
import { plural, spelledOut } from "../../../protocol/text.ts";
import { showPatch } from "../calls.ts";
import type { Output } from "../terminal/terminal.ts";
import { ask, oneOf, type Command, type Context } from "./command.ts";

const ARGUMENTS = ["proposals"];
const QUERY = { label: "[a]ccept, [d]ismiss, or [L]ater: ", kind: "warning" } as const;

function showMemory(output: Output, { path, facts, skills, proposals }: MemoryView): void {
  output.print(`${plural(facts.length, "fact")} in ${path}`, "strong");
  for (const fact of facts) output.print(`- ${fact}`);
  output.print(plural(skills.length, "skill"), "strong");
  for (const { name, description } of skills) output.print(`- ${name}: ${description}`);
  if (proposals.length === 0) return;
  output.print(`${plural(proposals.length, "proposal")} waiting; type /memory proposals.`);
}

async function decide(context: Context, proposal: Proposal, store: Proposals): Promise<void> {
  const { terminal } = context;
  const { id, text, skill } = proposal;
  terminal.print(spelledOut(skill ? `Skill ${skill.name}, in ${skill.path}` : `Fact: ${text}`));
  showPatch(terminal, skill?.patch ?? "");
  for (;;) {
    const answer = await ask(context, QUERY);
    if (/^(a|accept|y|yes)$/i.test(answer)) return store.accept(id);
    if (/^(d|dismiss)$/i.test(answer)) return store.dismiss(id);
    if (/^(l|later|)$/i.test(answer)) return;
    // A dismissal is for good, so a "no" is not taken for one.
    terminal.print("Type a, d or l.");
  }
}

export const memory: Command = {
  ...SLASH_COMMANDS.memory,
  argument: ARGUMENTS.join(),
  choices: () => ARGUMENTS,
  async run(context, argument) {
    const { app, chat, terminal } = context;
    if (argument !== "") oneOf(argument, ARGUMENTS);
    const project = new ProjectMemory(chat.folder, app.settings);
    const view = project.view(shelfAt(chat.seat, app.settings));
    for (const warning of view.warnings) terminal.print(warning, "warning");
    if (argument === "") return showMemory(terminal, view);
    if (view.proposals.length === 0) terminal.print("Nothing is waiting.");
    for (const proposal of view.proposals) await decide(context, proposal, project.proposals);
  },
};
