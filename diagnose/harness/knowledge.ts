// Skills and facts, as tests write and call them.
import type { ScriptedCall } from "../model/replies.ts";

export const skillFile = (name: string, description: string, body = `Steps of ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

export const loadSkill = (name?: string): ScriptedCall => ({ name: "skill", args: { name } });
export const writeSkill = (args: object): ScriptedCall => ({ name: "skill_write", args });

export const remember = (text: string): ScriptedCall => ({
  name: "memory",
  args: { op: "save", text },
});
export const forget = (text: string): ScriptedCall => ({
  name: "memory",
  args: { op: "forget", text },
});
export const lookFor = (query?: string): ScriptedCall => ({
  name: "memory",
  args: { op: "search", query },
});

/** The routes of one folder's memory. */
export function memoryOf(app, folder = app.sandbox.project) {
  return {
    view: () => app.ok("GET", `/api/memory?folder=${encodeURIComponent(folder)}`),
    post: (path: string, body: object) =>
      app.call("POST", `/api/memory${path}`, { folder, ...body }),
    async add(...facts: string[]) {
      for (const text of facts) await app.ok("POST", "/api/memory", { folder, text });
    },
  };
}
