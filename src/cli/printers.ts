// The two ways in which `-p` shows a run.
import { describeTally } from "../protocol/agents.ts";
import { summarizeCall } from "../protocol/call-summary.ts";
import { describeCompaction } from "../protocol/context.ts";
import type { SessionEvent } from "../protocol/events.ts";
import { clip, oneLine } from "../protocol/text.ts";
import type { Listener } from "../sessions/feed.ts";
import { forTerminal, warn } from "./terminal.ts";

const MAX_PROGRESS_LENGTH = 160;
const ROUND_CAP = "The run reached agent.maxToolRounds. Carry on with: br0agent -c -p continue";

export function jsonPrinter(sessionId: string): Listener {
  let waiting = "";
  function flush(): void {
    if (waiting !== "") process.stdout.write(waiting);
    waiting = "";
  }
  process.once("exit", flush);
  return (event) => {
    const line = event.type === "prompt" || event.type === "done" ? { ...event, sessionId } : event;
    // A round's events go out together, once its next request is on the way.
    if (waiting === "") setImmediate(flush);
    waiting += `${JSON.stringify(line)}\n`;
    if (event.type === "done" || event.type === "error") flush();
    if (event.type === "error") warn(event.message);
  };
}

function progressLine(event: SessionEvent): string | undefined {
  if (event.type === "tool_call") {
    const { verb, target } = summarizeCall(event.name, event.args);
    return `- ${verb} ${target}`;
  }
  if (event.type === "tool_result" && !event.ok) {
    return `  failed: ${oneLine(event.output.split("\n").at(-1) ?? "")}`;
  }
  if (event.type === "transcript_divider") {
    return `- ${event.kind === "agents" ? describeTally(event) : describeCompaction(event)}`;
  }
  if (event.type === "agent" && !event.origin && event.state) {
    return `- Sub-agent ${event.id}: ${event.state}`;
  }
  if (event.type === "stream_reset" && event.attempt) {
    return `Retrying ${event.attempt}/${event.attempts}: ${event.message}`;
  }
  return undefined;
}

/** Prints the last round's text when the last run ends, and progress only to a terminal. */
export function answerPrinter(isMoreToCome: () => boolean): Listener {
  let answer = "";
  function finish(event: SessionEvent & { type: "done" }): void {
    const text = process.stdout.isTTY ? forTerminal(answer) : answer;
    if (text.trim() !== "" && !(event.reason === "normal" && isMoreToCome())) {
      process.stdout.write(`${text.replace(/^\n+/, "").trimEnd()}\n`);
    }
    answer = "";
    if (event.reason === "max_rounds") warn(ROUND_CAP);
  }
  return (event) => {
    if (event.type === "token") answer += event.text;
    if (event.type === "stream_reset" || event.type === "tool_call") answer = "";
    if (event.type === "tool_result" && typeof event.details?.plan === "string") {
      answer = event.details.plan;
    }
    if (event.type === "error") warn(event.message);
    if (event.type === "transcript_divider" && event.kind === "compaction" && event.problem) {
      warn(`Compacted with no summary. ${event.problem}`);
    }
    if (event.type === "stream_reset" && event.isLoading) warn(`${event.message} Waiting for it.`);
    if (event.type === "notice") warn(event.text);
    if (event.type === "done") finish(event);
    const line = process.stderr.isTTY ? progressLine(event) : undefined;
    if (line) process.stderr.write(`${clip(line, MAX_PROGRESS_LENGTH)}\n`);
  };
}
