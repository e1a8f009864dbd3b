// Shows what a run is asking, and reads the reply.
import type { Answer } from "../../agent/answers.ts";
import type { Member } from "../../protocol/agents.ts";
import { APPROVAL, PLAN_CHOICE, type Ask } from "../../protocol/asks.ts";
import { oneLine, spelledOut } from "../../protocol/text.ts";
import { showPatch } from "./calls.ts";
import type { Output } from "./terminal/terminal.ts";

type Reply = Omit<Answer, "askId">;

const CUT_SHORT = "The change goes on beyond what is shown here.";
const NOT_SHOWN = "The change cannot be shown, because the file is binary or too large.";
const NOBODY = "Nobody is here to answer.";

const offersAlways = ({ options }: Ask): boolean => options.includes(APPROVAL.always);

function showSubject(output: Output, { command, diffs = [] }: Ask): void {
  // The margin keeps a line of the command from passing for one of ours.
  if (command !== undefined) output.print(spelledOut(command).replace(/^/gm, "  | "), "strong");
  for (const { path, patch, isCut } of diffs) {
    output.print(`  ${spelledOut(path)}`, "strong");
    showPatch(output, patch);
    if (isCut) output.print(patch ? CUT_SHORT : NOT_SHOWN, "warning");
  }
}

function showApproval(output: Output, ask: Ask): void {
  const { command, question, folder, reasons = [], rules = [] } = ask;
  output.print(command === undefined ? spelledOut(question) : "Run this command?", "warning");
  showSubject(output, ask);
  const place = folder ? `In ${folder}. ` : "";
  output.print(spelledOut(`${place}Approval is needed for ${reasons.join(", and for ")}.`));
  if (!offersAlways(ask)) return;
  const named = rules.map(({ tool, pattern }) => `${tool} "${spelledOut(pattern)}"`).join(", ");
  output.print(`Always saves a rule for all projects in config.json: allow ${named}.`, "faint");
}

export function showAsk(output: Output, ask: Ask, asker: Member | undefined): void {
  if (asker) output.print(`Sub-agent ${asker.agentType} (${oneLine(asker.task)}) asks:`, "warning");
  if (ask.kind === "approval") return showApproval(output, ask);
  if (ask.plan !== undefined) output.print(ask.plan);
  output.print(ask.question, "warning");
  for (const [index, option] of ask.options.entries()) output.print(`  ${index + 1}. ${option}`);
}

export function labelOf(ask: Ask): string {
  const always = offersAlways(ask) ? "[a]lways, " : "";
  if (ask.kind === "approval") return `Allow? [y]es, ${always}[n]o: `;
  return ask.options.length > 0 ? "A number, or your own words: " : "Your answer: ";
}

export function adviceOn(ask: Ask): string {
  if (ask.kind === "question") return "Type an answer, or /stop.";
  return `Type ${offersAlways(ask) ? "y, a or n" : "y or n"}. Words after n go to the model.`;
}

/** A yes with words after it may be a condition, so it is not taken. */
function readApproval(ask: Ask, text: string): Reply | undefined {
  if (/^(y|yes|allow)$/i.test(text)) return { answer: APPROVAL.allow };
  if (/^(a|always)$/i.test(text) && offersAlways(ask)) return { answer: APPROVAL.always };
  const denial = /^(?:n|no|deny)(?:[\s,.:;]+([^]*))?$/i.exec(text);
  return denial ? { answer: APPROVAL.deny, note: denial[1] } : undefined;
}

export function readReply(ask: Ask, typed: string): Reply | undefined {
  const text = typed.trim();
  if (ask.kind === "approval") return readApproval(ask, text);
  if (text === "") return undefined;
  if (ask.plan !== undefined && /^y(es)?$/i.test(text)) return { answer: PLAN_CHOICE.start };
  const isNumber = /^\d$/.test(text) && !ask.options.includes(text);
  return { answer: (isNumber && ask.options[Number(text) - 1]) || text };
}

/** For when the input has ended. */
export function replyOfNobody(ask: Ask): Reply {
  if (ask.kind === "approval") return { answer: APPROVAL.deny, note: NOBODY };
  if (ask.plan !== undefined) return { answer: `${NOBODY} Stop here.` };
  return { answer: `${NOBODY} Decide for yourself, and say what you chose.` };
}
