// Work that grows with its input gets a thread of its own, which can be ended at any moment.
import { once } from "node:events";
import { AppError } from "../protocol/errors.ts";
import { formatDuration } from "../protocol/text.ts";
import { packageFile } from "./package.ts";

const TIMEOUT_MS = 30_000;

export interface Errand {
  /** Both go into the error for a time-out. */
  task: string;
  advice: string;
  signal?: AbortSignal;
}

/** Gives the first message of the bundle with that name. */
export async function askWorker(name: string, question: unknown, errand: Errand): Promise<unknown> {
  const { task, advice, signal } = errand;
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(packageFile("dist", `${name}.js`), { workerData: question });
  const tooSlow = `${task} was stopped after ${formatDuration(TIMEOUT_MS)}. ${advice}`;
  const timer = setTimeout(
    () => worker.emit("error", new AppError("too_large", tooSlow)),
    TIMEOUT_MS,
  );
  try {
    const answer: unknown[] = await once(worker, "message", { signal });
    return answer[0];
  } finally {
    clearTimeout(timer);
    // Once the answer is no longer awaited, a late failure is of no interest.
    worker.on("error", () => {});
    void worker.terminate();
  }
}
