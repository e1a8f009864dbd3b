// What a sub-agent may use up from being set to work until it ends. A definition can only lower it.
import type { Charter } from "../../protocol/agents.ts";
import { formatCount, formatDuration } from "../../protocol/text.ts";
import type { Session } from "../../sessions/session.ts";
import { RunFailure } from "../run-ending.ts";

const MAX_TOOL_CALLS = 200;
const MAX_OUTPUT_TOKENS = 200_000;
const MAX_RUNTIME_SECONDS = 3600;

const lowest = (most: number, given = most): number => Math.min(most, given);

function reached(limit: string): RunFailure {
  return new RunFailure("limit_reached", `It reached its limit of ${limit}.`);
}

export class Allowance {
  autoTurnsUsed = 0;
  messagesSent = 0;
  private callCount = 0;
  private roundCount = 0;
  private readonly outputAtStart: number;
  private readonly runtimeMs: number;
  private spentMs = 0;
  private clock: { timer: NodeJS.Timeout; startedAt: number } | undefined;
  private isOutOfTime = false;

  constructor(
    private readonly limits: Charter["limits"],
    private readonly session: Session,
  ) {
    this.outputAtStart = session.state.usage.output;
    this.runtimeMs = 1000 * lowest(MAX_RUNTIME_SECONDS, limits.maxRuntime);
  }

  /** Why it must end, once its time is up. */
  get timeFailure(): RunFailure | undefined {
    return this.isOutOfTime ? reached(formatDuration(this.runtimeMs)) : undefined;
  }

  startClock(onTimeUp: () => void): void {
    if (this.clock) return;
    const timer = setTimeout(() => {
      this.isOutOfTime = true;
      onTimeUp();
    }, this.runtimeMs - this.spentMs);
    this.clock = { timer: timer.unref(), startedAt: performance.now() };
  }

  /** A wait for the user does not count. */
  stopClock(): void {
    if (!this.clock) return;
    clearTimeout(this.clock.timer);
    this.spentMs += performance.now() - this.clock.startedAt;
    this.clock = undefined;
  }

  checkTime(): void {
    if (this.timeFailure) throw this.timeFailure;
  }

  takeRequest(tokens: () => number): void {
    const { maxRounds = Infinity, maxContextTokens } = this.limits;
    if (++this.roundCount > maxRounds) throw reached(`${maxRounds} requests`);
    if (maxContextTokens && tokens() > maxContextTokens) {
      throw reached(`${formatCount(maxContextTokens)} tokens of context`);
    }
  }

  /** Gives how many of a reply's calls may be run. */
  takeReply(callCount: number): number {
    const most = lowest(MAX_OUTPUT_TOKENS, this.limits.maxOutputTokens);
    const output = this.session.state.usage.output - this.outputAtStart;
    if (output > most) throw reached(`${formatCount(most)} output tokens`);
    const left = this.maxCalls - this.callCount;
    this.callCount += callCount;
    return Math.min(callCount, left);
  }

  checkCalls(): void {
    if (this.callCount > this.maxCalls) throw reached(`${this.maxCalls} tool calls`);
  }

  private get maxCalls(): number {
    return lowest(MAX_TOOL_CALLS, this.limits.maxToolCalls);
  }
}
