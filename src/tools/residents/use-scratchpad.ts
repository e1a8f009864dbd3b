// One call of `repl`: evaluate, and run the tools that the code asks for on the way.
import { summarizeCall } from "../../protocol/call-summary.ts";
import { TOOL } from "../../protocol/names.ts";
import { formatDuration } from "../../protocol/text.ts";
import { siteFor, withUndo } from "../commands/launch.ts";
import type { ToolContext, ToolOutput } from "../tool.ts";
import { Register } from "./register.ts";
import { Scratchpad } from "./scratchpad.ts";

/** These speak to the user or change the conversation, which takes a call of the model's own. */
const NOT_FROM_CODE: readonly string[] = [
  TOOL.repl,
  TOOL.askUser,
  TOOL.planExit,
  TOOL.ctx,
  TOOL.useTool,
];
const MAX_LISTED_CALLS = 50;
const WAS_LOST = "[The scratchpad was lost, with its variables. This ran in a new one.]";

const register = new Register<Scratchpad>(TOOL.repl);

class Evaluation {
  /** The tools that it used, for the page. */
  readonly calls: string[] = [];
  private readonly endsAt: number;

  constructor(
    private readonly scratchpad: Scratchpad,
    private readonly context: ToolContext,
    timeoutMs: number,
  ) {
    this.endsAt = performance.now() + timeoutMs;
  }

  private get isCutShort(): boolean {
    const { hasEnded } = this.scratchpad.resident;
    return hasEnded || this.context.signal.aborted || performance.now() >= this.endsAt;
  }

  /** Undo watches the code as it does a command, and each tool apart from it. */
  async run(code: string): Promise<void> {
    const { scratchpad, context } = this;
    const tools = context.tools.filter(({ name }) => !NOT_FROM_CODE.includes(name));
    await this.letRun(() =>
      scratchpad.evaluate(
        code,
        tools.map(({ name }) => name),
      ),
    );
    for (let call = scratchpad.takeCall(); call && !this.isCutShort; call = scratchpad.takeCall()) {
      const asked = call;
      const outcome = await context.callTool(asked.name, asked.args, tools);
      const { verb, target } = summarizeCall(asked.name, asked.args);
      this.calls.push(`${verb} ${target}`.trim() + (outcome.ok ? "" : " (failed)"));
      await this.letRun(() => asked.answer(outcome));
    }
  }

  private async letRun(begin: () => void): Promise<void> {
    const { scratchpad, context } = this;
    const { resident } = scratchpad;
    await withUndo(context, async () => {
      begin();
      while (!resident.ending && !scratchpad.hasCall && !this.isCutShort) {
        await resident.change(this.endsAt - performance.now(), context.signal);
      }
      if (!resident.ending && this.isCutShort) await resident.stop();
      return { hasLeftovers: resident.isBusy };
    });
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
  const evaluation = new Evaluation(scratchpad, context, timeoutMs);
  const output = await resident.record(context, () =>
    evaluation.run(code).finally(() => (resident.ending ? undefined : register.end(context))),
  );
  const cause = describeCut(performance.now() - startedAt >= timeoutMs, timeoutMs, context.signal);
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
