// The rules of a task list. A chat's list is also its team's board.
import type { Task } from "../protocol/records.ts";
import { clip, oneLine } from "../protocol/text.ts";
import { ToolError } from "./tool.ts";

const MAX_TASKS = 100;
const MAX_TITLE_LENGTH = 200;

export type TaskChange = Pick<Task, "id"> & Partial<Task>;
type Tasks = ReadonlyMap<string, Task>;

export function refuse(problem: string): never {
  throw new ToolError(`The list is unchanged: ${problem}.`);
}

export const isOpen = ({ status }: Task): boolean => status !== "done" && status !== "dropped";

function leadsBack(task: Task, tasks: Tasks, linksOf: (task: Task) => string[]): boolean {
  const reached = new Set(linksOf(task));
  for (const id of reached) {
    const next = tasks.get(id);
    for (const further of next ? linksOf(next) : []) reached.add(further);
  }
  return reached.has(task.id);
}

function checkLinks(task: Task, tasks: Tasks): void {
  const { id, status, dependsOn, parent } = task;
  if (leadsBack(task, tasks, (one) => one.dependsOn)) refuse(`task ${id} would depend on itself`);
  if (leadsBack(task, tasks, (one) => (one.parent ? [one.parent] : []))) {
    refuse(`task ${id} would be a part of itself`);
  }
  if (parent && !tasks.has(parent)) refuse(`there is no task ${parent}`);
  const hasStarted = status === "in_progress" || status === "done";
  for (const earlierId of dependsOn) {
    const earlier = tasks.get(earlierId);
    if (!earlier) refuse(`task ${id} depends on ${earlierId}, and there is no such task`);
    if (hasStarted && isOpen(earlier)) {
      refuse(`task ${id} cannot start before task ${earlierId} is done`);
    }
  }
}

export function withChanges(current: readonly Task[], changes: readonly TaskChange[]): Task[] {
  const tasks = new Map(current.map((task) => [task.id, task]));
  for (const change of changes) {
    const blank: Task = { id: change.id, title: "", status: "pending", dependsOn: [] };
    const task = { ...(tasks.get(change.id) ?? blank), ...change };
    const title = clip(oneLine(task.title), MAX_TITLE_LENGTH);
    if (title === "") refuse(`task ${task.id} needs a title`);
    tasks.set(task.id, { ...task, title });
  }
  if (tasks.size > MAX_TASKS) refuse(`it holds at most ${MAX_TASKS} tasks`);
  const list = [...tasks.values()];
  for (const task of list) if (changes.some(({ id }) => id === task.id)) checkLinks(task, tasks);
  return list;
}

function describe(task: Task, nameOf: (status: Task["status"]) => string): string {
  const { id, title, status, dependsOn, priority, parent, worker } = task;
  const facts = [
    dependsOn.length > 0 && `after ${dependsOn.join(", ")}`,
    parent && `part of ${parent}`,
    priority && `${priority} priority`,
    worker && `worker ${worker}`,
  ].filter(Boolean);
  return `${id}. [${nameOf(status)}] ${title}${facts.length > 0 ? ` (${facts.join("; ")})` : ""}`;
}

export function describeTasks(
  tasks: readonly Task[],
  nameOf: (status: Task["status"]) => string = String,
): string {
  return tasks.map((task) => describe(task, nameOf)).join("\n");
}
