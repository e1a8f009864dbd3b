// Prompts that wait: how one is taken in, changed or withdrawn, and how a steer joins the run.
import type { WaitingPrompt } from "../context/conversation.ts";
import { weigh } from "../context/groups.ts";
import { AppError } from "../protocol/errors.ts";
import { wordsOf, type Entry, type RunPlan } from "../protocol/records.ts";
import { hasExtensions } from "./extensions.ts";
import type { Expansion } from "./mentions.ts";
import { Requests } from "./requests.ts";
import type { SessionContext } from "./services.ts";
import { collisionWarning, expandSkill, skillCallIn, type SkillCall } from "./skills.ts";

export type Prompt = Pick<
  Entry<"prompt">,
  "text" | "mode" | "modelKey" | "isCommand" | "steer" | "context" | "results"
>;

export interface QueueChange {
  text?: string;
  steer?: boolean;
}

/** Of the room that the model's window has for the conversation. */
const SKILL_SHARE = 0.3;
const NOTHING: Expansion = { extras: {}, notices: [] };

async function mentionsOf(prompt: Prompt, context: SessionContext): Promise<Expansion> {
  if (!prompt.text.includes("@")) return NOTHING;
  return (await import("./mentions.ts")).expandMentions(prompt, context);
}

async function withSkill(
  call: SkillCall,
  prompt: Prompt,
  context: SessionContext,
): Promise<Expansion> {
  const { services, session, conversation } = context;
  const { budget } = new Requests(services.settings, session, conversation, prompt).frame();
  const roomBytes = Math.floor(budget.roomBytes * SKILL_SHARE);
  const instructions = expandSkill(call, session.state, services.settings, roomBytes);
  const { extras, notices } = await mentionsOf(prompt, context);
  const both = [instructions, extras.context].filter(Boolean).join("\n\n");
  // A compaction masks all that is attached or none, so bulky mentions would take the skill along.
  const isBulky = extras.media ?? (extras.context && weigh(both) > roomBytes);
  const texts = isBulky ? { expansion: instructions } : { context: both };
  return { extras: { ...extras, skill: call.skill.name, ...texts }, notices };
}

/** A plugin's or a server's command comes before a skill of its name, which needs no trust. */
async function withAddedCommand(
  rival: SkillCall | undefined,
  { text }: Prompt,
  { services, session, conversation }: SessionContext,
): Promise<Expansion | undefined> {
  if (!hasExtensions(services, session.state)) return undefined;
  const host = await services.extensions();
  // A server refuses any other name that begins with its own, though that may be the skill's.
  if (rival?.typed.name.includes(":")) {
    const commands = await host.commands(session.state);
    if (!commands.some(({ name }) => name === rival.typed.name)) return undefined;
  }
  const given = await host.expandCommand(session.state, text);
  if (!given) return undefined;
  const mark = rival && collisionWarning(rival);
  const isNews = mark !== undefined && !conversation.noticeMarks.has(mark);
  return {
    extras: { expansion: given.context, media: given.media },
    notices: isNews ? [{ type: "notice", code: "extension", text: mark, mark }] : [],
  };
}

export async function expand(prompt: Prompt, context: SessionContext): Promise<Expansion> {
  const { services, session } = context;
  if (prompt.isCommand || prompt.results) return NOTHING;
  if (!prompt.text.startsWith("/")) return mentionsOf(prompt, context);
  const call = skillCallIn(prompt.text, session.state, services.settings);
  const added = await withAddedCommand(call, prompt, context);
  return added ?? (call ? withSkill(call, prompt, context) : mentionsOf(prompt, context));
}

/** A prompt for another mode or model waits for a run of its own, so that its choice holds. */
export function canSteer(
  { mode, modelKey, isCommand }: Prompt,
  { conversation }: SessionContext,
): boolean {
  const run = conversation.modelsRun;
  return !isCommand && run?.mode === mode && run.modelKey === modelKey;
}

function waiting(
  { session, conversation }: SessionContext,
  promptSeq: number,
): WaitingPrompt & RunPlan {
  const plan = session.state.queue.find((one) => one.promptSeq === promptSeq);
  const prompt = conversation.waiting.get(promptSeq);
  if (plan && prompt) return { ...prompt, ...plan };
  throw new AppError(
    "not_queued",
    "That message is no longer waiting: it has been sent or withdrawn.",
  );
}

/** The prompt keeps its place in the queue. */
export async function editQueued(
  context: SessionContext,
  promptSeq: number,
  change: QueueChange,
): Promise<void> {
  const before = waiting(context, promptSeq);
  const { text = before.text, steer = before.steer } = change;
  if (change.steer && !canSteer(before, context)) {
    throw new AppError(
      "bad_request",
      "Only a message in the running turn's mode, and for its model, can steer it.",
    );
  }
  const { extras, notices } =
    text === before.text
      ? { extras: wordsOf(before), notices: [] }
      : await expand({ ...before, text }, context);
  // The run may have taken it while its mentions were read.
  waiting(context, promptSeq);
  context.session.append({ type: "prompt_edit", promptSeq, ...extras, text, steer }, ...notices);
}

export function withdraw(context: SessionContext, promptSeq: number): void {
  waiting(context, promptSeq);
  context.session.append({ type: "prompt_withdrawn", promptSeq });
}

export function waitingSteers(context: SessionContext): (WaitingPrompt & RunPlan)[] {
  const { session, conversation } = context;
  const steers = session.state.queue.filter(
    ({ promptSeq }) => conversation.waiting.get(promptSeq)?.steer,
  );
  return steers
    .map(({ promptSeq }) => waiting(context, promptSeq))
    .filter((prompt) => canSteer(prompt, context));
}

/** Gives those that it has delivered. */
export function deliverSteers(context: SessionContext, round: number): WaitingPrompt[] {
  const steers = waitingSteers(context);
  for (const steer of steers) {
    context.session.append({ type: "steer", promptSeq: steer.promptSeq, round, ...wordsOf(steer) });
  }
  return steers;
}
