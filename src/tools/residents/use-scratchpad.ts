// One call of `repl`: evaluate, and run the tools that the code asks for on the way.
import { deadline } from "../../platform/async.ts";
import { summarizeCall } from "../../protocol/call-summary.ts";
import { TOOL } from "../../protocol/names.ts";
import { formatDuration } from "../../protocol/text.ts";
import { siteFor, withUndo } from "../commands/launch.ts";
import { MARKS } from "../redaction.ts";
import type { InnerOutcome, Tool, ToolContext, ToolOutput } from "../tool.ts";
import { Register } from "./register.ts";
import { Scratchpad, type AskedCall } from "./scratchpad.ts";

/** These speak to the user or change the conversation, which takes a call of the model's own. */
const NOT_FROM_CODE: readonly string[] = [
  TOOL.repl,
  TOOL.askUser,
  TOOL.planExit,
  TOOL.ctx,
  TOOL.useTool,
];
const TIMER_SLACK_MS = 5;
const MAX_LISTED_CALLS = 50;
const WAS_LOST = "[The scratchpad was lost, with its variables. This ran in a new one.]";

const HIDDEN_TEXT =
  "Part of this file is hidden from tools, so writing the text back would destroy it. Use str_replace.";

const register = new Register<Scratchpad>(TOOL.repl);

class Evaluation {
  /** The tools that it used, for the page. */
  readonly calls: string[] = [];
  private readonly tools: Tool[];

  constructor(
    private readonly scratchpad: Scratchpad,
    private readonly context: ToolContext,
  ) {
    this.tools = context.tools.filter(({ name }) => !NOT_FROM_CODE.includes(name));
  }

  /** One that is cut short takes its process with it. */
  async run(code: string, timeoutMs: number): Promise<{ hasLeftovers: boolean }> {
    const { scratchpad, context, tools } = this;
    const { resident } = scratchpad;
    const { signal, clear } = deadline(timeoutMs, context.signal);
    scratchpad.evaluate(
      code,
      tools.map(({ name }) => name),
    );
    try {
      while (!resident.hasEnded && !signal.aborted) {
        const call = scratchpad.takeCall();
        if (call) call.answer(await this.callTool(call, signal));
        else if (resident.ending) break;
        else await resident.change(timeoutMs, signal);
      }
    } finally {
      clear();
      if (!resident.ending) await register.end(context);
    }
    return { hasLeftovers: resident.isBusy };
  }

  private async callTool({ name, args }: AskedCall, signal: AbortSignal): Promise<InnerOutcome> {
    const given = await this.context.callTool(name, args, { tools: this.tools, signal });
    const isMarked = name === TOOL.readFile && MARKS.some((mark) => given.output.includes(mark));
    const outcome = isMarked ? { ok: false, output: HIDDEN_TEXT } : given;
    const { verb, target } = summarizeCall(name, args);
    this.calls.push(`${verb} ${target}`.trim() + (outcome.ok ? "" : " (failed)"));
    return outcome;
  }
}

function describeCut(hasTimedOut: boolean, timeoutMs: number, { aborted }: AbortSignal): string {
  if (aborted) return "Stopped by the user";
  return hasTimedOut ? `Timed out after ${formatDuration(timeoutMs)}` : "The process ended";
}

export async function useScratchpad(
  code: string,
  timeoutMs: number,
  context: ToolContext,
): Promise<ToolOutput> {
  const site = await siteFor(context);
  const found = await register.find(site, context);
  const scratchpad =
    typeof found === "object"
      ? found
      : register.add(await Scratchpad.start(site, context), site, context);
  const { resident } = scratchpad;
  const startedAt = performance.now();
  const evaluation = new Evaluation(scratchpad, context);
  const output = await resident.record(context, () =>
    withUndo(context, () => evaluation.run(code, timeoutMs)),
  );
  const cause = describeCut(
    performance.now() - startedAt >= timeoutMs - TIMER_SLACK_MS,
    timeoutMs,
    context.signal,
  );
  const parts = [
    found === "lost" ? WAS_LOST : "",
    output,
    resident.ending ? "" : `[${cause}. The scratchpad's variables are gone.]`,
  ];
  return {
    ok: resident.ending?.status === 0,
    text: parts.filter(Boolean).join("\n") || "(No output.)",
    details: { calls: evaluation.calls.slice(0, MAX_LISTED_CALLS) },
  };
}
