// Prints a session's events, as they come or from its log.
import { describeTally } from "../../protocol/agents.ts";
import { describeCompaction } from "../../protocol/context.ts";
import type { SessionEvent } from "../../protocol/events.ts";
import type { Entry, StopReason, Task } from "../../protocol/records.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import type { Page } from "../../sessions/replay.ts";
import { showResult } from "./calls.ts";
import type { Terminal } from "./terminal/terminal.ts";

type EventOf<Type> = Extract<SessionEvent, { type: Type }>;

const MAX_TASK_LENGTH = 100;
const ENDINGS: Partial<Record<StopReason, string>> = {
  cancelled: "Stopped.",
  interrupted: "This run was interrupted.",
  max_rounds: "The run reached agent.maxToolRounds.",
};
const TASK_MARKS: Partial<Record<Task["status"], string>> = {
  done: "x",
  in_progress: ">",
  blocked: "!",
  dropped: "-",
};

/** What to type to send this prompt again. */
export function typedForm({ text, isCommand }: Entry<"prompt">): string {
  if (isCommand) return `!${text}`;
  return /^(!|\/[a-z]+(\s|$))/i.test(text) ? ` ${text}` : text;
}

export class Transcript {
  private readonly calls = new Map<string, Entry<"tool_call">>();
  private readonly agentNames = new Map<string, string>();
  /** The prompts that are the user's own commands, and whether one of them is running. */
  private readonly commandSeqs = new Set<number>();
  private isUsersCommand = false;
  private isMidReply = false;

  constructor(private readonly terminal: Terminal) {}

  replay({ records, hasMore }: Page): void {
    if (hasMore) this.terminal.print("(Earlier messages are not shown.)", "faint");
    this.commandSeqs.clear();
    for (const event of records) {
      if (event.type === "prompt") this.terminal.remember(typedForm(event));
      this.show(event);
    }
  }

  show(event: SessionEvent): void {
    switch (event.type) {
      case "prompt":
        return this.showPrompt(event);
      case "run_start":
        this.isUsersCommand = this.commandSeqs.delete(event.promptSeq);
        return;
      case "token":
        return this.showText(event);
      case "stream_reset":
        return this.showRetry(event);
      case "tool_call":
        return void this.calls.set(event.id, event);
      case "tool_result":
        return this.showResult(event);
      case "tasks":
        return this.showTasks(event.tasks);
      case "agent":
        return this.showAgent(event);
      case "transcript_divider":
        return this.showDivider(event);
      case "note":
        return this.showNote(event);
      case "notice":
        return this.showNotice(event);
      case "error":
        return this.terminal.print(event.message, "error");
      case "done":
        return this.showEnding(event.reason);
      default:
    }
  }

  private showPrompt(prompt: EventOf<"prompt">): void {
    if (prompt.isCommand) this.commandSeqs.add(prompt.seq);
    this.terminal.print(`> ${prompt.isCommand ? "!" : ""}${prompt.text}`, "strong");
  }

  /** Each reply begins on a line of its own. Its stored event is the last of it. */
  private showText({ text, seq }: EventOf<"token">): void {
    const shown = this.isMidReply ? text : text.replace(/^\s*\n/, "");
    this.isMidReply ||= shown !== "";
    this.terminal.stream(shown);
    if (seq === undefined) return;
    this.terminal.endLine();
    this.isMidReply = false;
  }

  private showRetry({ message, attempt, attempts, isLoading }: EventOf<"stream_reset">): void {
    const parts = [
      isLoading ? `${message} Waiting for it.` : "",
      !isLoading && attempt ? `Retrying ${attempt}/${attempts}: ${message}` : "",
      this.isMidReply ? "The reply starts again." : "",
    ].filter(Boolean);
    this.isMidReply = false;
    if (parts.length > 0) this.terminal.print(parts.join(" "), "warning");
  }

  private showResult(result: EventOf<"tool_result">): void {
    const call = this.calls.get(result.id) ?? { name: result.name, args: {} };
    this.calls.delete(result.id);
    if (!this.isUsersCommand) return showResult(this.terminal, call, result);
    const text = result.output.replace(/\n?\[exit 0\]$/, "");
    if (text !== "") this.terminal.print(text);
  }

  /** A note's first line is a heading for the model. */
  private showNote({ kind, text }: EventOf<"note">): void {
    if (kind !== "memory") return;
    const [, ...facts] = text.split("\n");
    this.terminal.print(["- Recalled from the project's memory", ...facts].join("\n  "), "faint");
  }

  private showNotice({ code, text }: EventOf<"notice">): void {
    const advice = code === "proposals" ? " /memory proposals goes through them." : "";
    this.terminal.print(text + advice, "warning");
  }

  private showTasks(tasks: Task[]): void {
    for (const { status, title } of tasks) {
      this.terminal.print(`  [${TASK_MARKS[status] ?? " "}] ${oneLine(title)}`, "faint");
    }
  }

  private showAgent({ id, origin, state, problem }: EventOf<"agent">): void {
    if (origin) {
      this.agentNames.set(
        id,
        `${origin.agentType} (${clip(oneLine(origin.task), MAX_TASK_LENGTH)})`,
      );
    }
    if (!state || state === "running") return;
    const news = `- Sub-agent ${this.agentNames.get(id) ?? id}: ${state}`;
    this.terminal.print(problem ? `${news}. ${problem}` : news, "faint");
  }

  private showDivider(divider: EventOf<"transcript_divider">): void {
    const { terminal } = this;
    if (divider.kind === "agents") return terminal.print(`- ${describeTally(divider)}`, "faint");
    terminal.print(`- ${describeCompaction(divider)}`, "faint");
    if (divider.problem) terminal.print(`It has no summary. ${divider.problem}`, "warning");
  }

  private showEnding(reason: StopReason): void {
    const ending = ENDINGS[reason];
    this.isMidReply = false;
    if (ending) this.terminal.print(ending, "warning");
    if (reason === "normal") this.terminal.print("");
  }
}
