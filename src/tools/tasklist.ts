import { TOOL } from "../protocol/names.ts";
import { array, boolean, nonBlank, object, oneOf, optional, string } from "../protocol/schema.ts";
import { describeTasks, withChanges } from "./tasks.ts";
import { defineTool } from "./tool.ts";

const changeSchema = object({
  id: nonBlank(),
  title: optional(string()),
  status: optional(oneOf(["pending", "in_progress", "done", "dropped"])),
  dependsOn: optional(array(string(), "Ids that must be done first")),
});

export const tasklist = defineTool({
  name: TOOL.tasklist,
  description: "Add or update tasks by id, and see the list. Send only what changes.",
  effect: "session",
  input: object({
    tasks: optional(array(changeSchema)),
    clear: optional(boolean("Start a new list")),
  }),
  run({ tasks: changes = [], clear }, context) {
    const tasks = withChanges(clear ? [] : context.tasks.current(), changes);
    if (clear || changes.length > 0) context.tasks.save(tasks);
    return { text: describeTasks(tasks) || "The task list is empty." };
  },
});
