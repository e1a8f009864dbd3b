// The way to the search worker, which starts at a question and ends when none comes.
// It is a process, because the allocator keeps most of an ended thread's memory.
import { spawn, type ChildProcess } from "node:child_process";
import { unlessAborted } from "../../platform/async.ts";
import { packageFile } from "../../platform/package.ts";
import { AppError, messageOf } from "../../protocol/errors.ts";
import type { Answer, Question } from "./worker.ts";

const IDLE_MS = 30_000;

/** By the folder of sessions. */
const searchers = new Map<string, Searcher>();

class Searcher {
  private readonly worker: ChildProcess;
  /** Answers come in the order of the questions. */
  private readonly unanswered: ((answer: Answer) => void)[] = [];
  private askers = 0;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly folder: string) {
    this.worker = spawn(process.execPath, [packageFile("dist", "sessions-worker.js"), folder], {
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
      windowsHide: true,
    });
    this.worker.on("exit", (code, signal) => this.end(signal ?? `exit ${code}`));
    this.worker.on("message", (answer: Answer) => this.unanswered.shift()?.(answer));
    this.worker.on("error", (error) => this.end(messageOf(error)));
  }

  async ask(question: Question, signal?: AbortSignal): Promise<Answer> {
    clearTimeout(this.idleTimer);
    this.askers++;
    this.worker.ref();
    const answer = new Promise<Answer>((resolve) => this.unanswered.push(resolve));
    this.worker.send(question);
    try {
      return await (signal ? unlessAborted(answer, signal) : answer);
    } finally {
      if (--this.askers === 0) this.rest();
    }
  }

  /** With nobody waiting, the worker must not keep the process from ending. */
  private rest(): void {
    this.worker.unref();
    this.worker.channel?.unref();
    this.idleTimer = setTimeout(() => this.end("it was idle"), IDLE_MS).unref();
  }

  private end(cause: string): void {
    if (searchers.get(this.folder) === this) searchers.delete(this.folder);
    const message = `The search stopped (${cause}); try again.`;
    for (const give of this.unanswered.splice(0)) give({ failure: { code: "internal", message } });
    if (this.worker.connected) this.worker.disconnect();
  }
}

export async function askSessions(
  folder: string,
  question: Question,
  signal?: AbortSignal,
): Promise<Answer> {
  const searcher = searchers.get(folder) ?? new Searcher(folder);
  searchers.set(folder, searcher);
  const answer = await searcher.ask(question, signal);
  if (answer.failure) throw new AppError(answer.failure.code, answer.failure.message);
  return answer;
}
