// A program that keeps its state from one call to the next: a terminal's shell, or the scratchpad.
import { withinTime } from "../../platform/async.ts";
import { randomName } from "../../platform/atomic-file.ts";
import type { ProcessGroup } from "../../platform/command.ts";
import type { JobView } from "../../protocol/jobs.ts";
import { Job } from "../commands/jobs.ts";
import { CommandOutput, OutputTail } from "../commands/output.ts";
import type { ToolContext } from "../tool.ts";
import { splitAtMarks, type Ending } from "./end-marks.ts";

const DRAIN_MS = 100;

export class Resident {
  readonly key = randomName();
  /** Undefined while it is working on what it was last given. */
  ending: Ending | undefined;
  hasEnded = false;
  /** When output last came, if that left a line unfinished, as a question does. */
  promptedAt: number | undefined;
  /** Takes all that the program prints. */
  readonly hear = splitAtMarks(
    this.key,
    (bytes) => this.addOutput(bytes),
    (ending) => {
      this.ending = ending;
      this.wake();
    },
  );
  private readonly tail: OutputTail;
  private shown: CommandOutput | undefined;
  private job: Job | undefined;
  private onChange: (() => void) | undefined;

  constructor(secrets: string[]) {
    this.tail = new OutputTail(secrets);
  }

  get isBusy(): boolean {
    return !this.hasEnded && this.ending?.workCount !== 0;
  }

  get id(): string {
    return this.job?.id ?? "";
  }

  /** It is listed with the session's jobs, and ends as they do. */
  moveIn(
    group: ProcessGroup,
    facts: Pick<JobView, "command" | "cwd" | "kind">,
    { jobs }: ToolContext,
  ): void {
    // During a call of its own, that call tells undo how it stands.
    const isWorking = (): boolean => this.isBusy && !this.shown;
    this.job = jobs.add(new Job(facts, group, this.tail, isWorking));
    void group.exited.then(async () => {
      await withinTime(group.drained, DRAIN_MS);
      this.hasEnded = true;
      group.kill();
      this.wake();
    });
  }

  async stop(): Promise<void> {
    this.hasEnded = true;
    await this.job?.kill();
  }

  /** Ends a `change` early. */
  wake(): void {
    this.onChange?.();
  }

  /** Resolves at a mark, at the program's end, at a cancel, or after so long. */
  change(milliseconds: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", finish);
        this.onChange = undefined;
        resolve();
      };
      const timer = setTimeout(finish, signal.aborted ? 0 : milliseconds);
      signal.addEventListener("abort", finish);
      this.onChange = finish;
    });
  }

  /** Gives what has been printed since the last call, up to the end of `work`. */
  async record(context: ToolContext, work: () => Promise<unknown>): Promise<string> {
    const { maxOutputBytes } = context.config.shell;
    const shown = new CommandOutput(maxOutputBytes, (text) => context.onOutput(text));
    shown.push(Buffer.from(this.tail.takeUnread(maxOutputBytes)));
    this.shown = shown;
    try {
      await work();
      return shown.finish().trimEnd();
    } finally {
      this.shown = undefined;
      this.tail.skipUnread();
    }
  }

  private addOutput(bytes: Buffer): void {
    this.tail.push(bytes);
    this.shown?.push(bytes);
    this.promptedAt = bytes.at(-1) === 0x0a ? undefined : performance.now();
  }
}
