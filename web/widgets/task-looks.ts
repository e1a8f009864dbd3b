import type { Task } from "../../src/protocol/records.ts";

/** In the order of the board's columns. */
export const TASK_LOOKS: Record<Task["status"], { icon: string; word: string }> = {
  backlog: { icon: "pending", word: "backlog" },
  pending: { icon: "pending", word: "to do" },
  in_progress: { icon: "running", word: "in progress" },
  blocked: { icon: "paused", word: "blocked" },
  done: { icon: "ok", word: "done" },
  dropped: { icon: "dropped", word: "dropped" },
};
