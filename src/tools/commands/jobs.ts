// The commands that outlive their call. They are known to this process alone, and end with it.
import type { ProcessGroup } from "../../platform/command.ts";
import type { JobView } from "../../protocol/jobs.ts";
import type { OutputTail } from "./output.ts";

const KEPT_FINISHED = 20;

export class Job {
  /** From the process id, so that one from before a restart does not name another job. */
  readonly id: string;
  private readonly startedAt = Date.now();
  private wasStopped = false;

  constructor(
    private readonly facts: Pick<JobView, "command" | "cwd" | "kind">,
    private readonly group: ProcessGroup,
    readonly output: OutputTail,
    /** One that only waits for its next call changes no file. */
    readonly isWorking = (): boolean => true,
  ) {
    this.id = `bg${group.pid}`;
    void group.drained.then(() => output.end());
  }

  get isRunning(): boolean {
    return this.group.isAlive();
  }

  stop(): Promise<void> {
    this.wasStopped ||= this.isRunning;
    return this.group.stop();
  }

  kill(): Promise<unknown> {
    this.wasStopped ||= this.isRunning;
    this.group.kill();
    return this.group.exited;
  }

  view(): JobView {
    const { id, startedAt, facts } = this;
    const state = this.isRunning ? "running" : this.wasStopped ? "stopped" : "ended";
    // A leftover's own status is never seen, only that of the shell which started it.
    const hasStatus = state === "ended" && facts.kind === "background";
    const status = hasStatus ? this.group.status() : {};
    return { id, ...facts, state, ...status, startedAt, tail: this.output.recent() };
  }
}

/** One session's. */
export class Jobs {
  all: readonly Job[] = [];

  get running(): Job[] {
    return this.all.filter((job) => job.isRunning);
  }

  get areWorking(): boolean {
    return this.running.some((job) => job.isWorking());
  }

  add(job: Job): Job {
    const dropped = this.all.filter(({ isRunning }) => !isRunning).slice(0, -KEPT_FINISHED);
    this.all = [...this.all.filter((one) => !dropped.includes(one) && one.id !== job.id), job];
    return job;
  }

  async endAll(): Promise<void> {
    await Promise.all(this.running.map((job) => job.kill()));
  }

  find(id: string): Job | undefined {
    return this.all.find((job) => job.id === id);
  }
}
