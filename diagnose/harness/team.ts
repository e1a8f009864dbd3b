// A chat and its sub-agents, each played from a script of its own.
import assert from "node:assert/strict";
import { join } from "node:path";
import { say, type RecordedRequest, type ScriptedCall, type Step } from "../model/replies.ts";
import type { Setup } from "./app.ts";
import { ofType } from "./client.ts";
import { writeFiles } from "./sandbox.ts";
import { until, type Scope } from "./test.ts";
import { sessionOf, startSession } from "./undo.ts";

export const spawn = (task: string, agentType?: string, rest = {}): ScriptedCall => ({
  name: "agent_spawn",
  args: { task, agentType, ...rest },
});
export const calling = (...calls: ScriptedCall[]): Step => ({ calls });
export const use = (name: string, args = {}): ScriptedCall => ({ name, args });
/** A reply that is given once the promise has resolved. */
export const after =
  (opened: Promise<unknown>, reply = say("Done.")): Step =>
  () =>
    opened.then(() => reply);

export const lastText = ({ body }: RecordedRequest) => String(body.messages.at(-1)!.content);

/** A request belongs to the last task, such as "@coder Fix it", that a user's message begins with. */
function roleOf({ body }: RecordedRequest) {
  const texts = body.messages.filter(({ role }) => role === "user").map(({ content }) => content);
  const tags = texts.flatMap(
    (text) => /^(?:\[You are now.*\n\n)?@(\w+)/.exec(String(text))?.[1] ?? [],
  );
  return tags.at(-1) ?? "chat";
}

/** The chat's script is under "chat". A script that has run out says "Done." */
export function playedByRole(scripts: Record<string, Step[]>) {
  const asked: Record<string, RecordedRequest[]> = {};
  const otherwise: Step = (request, response) => {
    const role = roleOf(request);
    (asked[role] ??= []).push(request);
    const step = scripts[role]?.shift() ?? say("Done.");
    return typeof step === "function" ? step(request, response) : step;
  };
  return { asked, otherwise };
}

export async function startTeam(scope: Scope, scripts: Record<string, Step[]>, setup: Setup = {}) {
  const { asked, otherwise } = playedByRole(scripts);
  const { app, sandbox, session } = await startSession(scope, { ...setup, otherwise });
  const agents = async () => (await session.get("/agents")).agents;
  const team = {
    app,
    sandbox,
    session,
    scripts,
    asked,
    agents,
    states: async () => (await agents()).map(({ state }) => state),
    agent: (role: string) =>
      until(async () => (await agents()).find(({ task }) => task.startsWith(`@${role}`)), role),
    /** Waits for a role's request with that number, from 1. */
    request: (role: string, count = 1) =>
      until(() => asked[role]?.[count - 1], `${role}'s request ${count}`),
    send: (message = "Do the job", options = {}) =>
      app.chat(message, { sessionId: session.id, ...options }),
    becomes: (state: string) =>
      until(async () => (await app.session(session.id)).state === state, state),
    async run(message?: string, options?: object) {
      const first = await team.send(message, options);
      assert.equal(first.reason, "normal", first.error?.message);
      await team.becomes("idle");
      return first;
    },
    dividers: async () => ofType(await session.records(), "transcript_divider"),
    /** The outputs of a role's tools, in order. */
    async outputs(role: string) {
      const records = await sessionOf(app, (await team.agent(role)).id).records();
      return ofType(records, "tool_result").map(({ output }) => output);
    },
    define(name: string, definition: object) {
      const text = JSON.stringify({ description: name, ...definition });
      writeFiles(join(sandbox.data, "agents"), { [`${name}.json`]: text });
    },
  };
  return team;
}
