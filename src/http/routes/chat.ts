import { approvalLevelSchema } from "../../protocol/asks.ts";
import { AppError } from "../../protocol/errors.ts";
import { thinkingLevelSchema } from "../../protocol/records.ts";
import {
  boolean,
  integer,
  nonBlank,
  object,
  optional,
  refine,
  string,
} from "../../protocol/schema.ts";
import { subscribe } from "../../sessions/replay.ts";
import { openEventResponse } from "../event-response.ts";
import { choiceFields, goingBackFields, modelOf } from "../fields.ts";
import { route } from "../route.ts";

const chat = route({
  method: "POST",
  path: "/api/chat",
  input: object({
    sessionId: optional(string()),
    message: nonBlank(),
    projectRoot: optional(string()),
    workspaceId: optional(string()),
    thinking: optional(thinkingLevelSchema),
    approvalLevel: optional(approvalLevelSchema),
    isCommand: optional(boolean()),
    steer: optional(boolean()),
    editSeq: optional(integer()),
    ...goingBackFields,
    ...choiceFields,
  }),
  handle({ input }, { app }) {
    const { editSeq: promptSeq, conflicts, scope } = input;
    if (promptSeq !== undefined && !input.sessionId) {
      throw new AppError("bad_request", '"editSeq" needs the "sessionId" of its session.');
    }
    const edit = promptSeq === undefined ? undefined : { promptSeq, conflicts, scope };
    const { workspaceId, projectRoot } = input;
    const { folders, primary } = workspaceId
      ? app.workspaces.get(workspaceId)
      : { primary: projectRoot, folders: undefined };
    return app.chat({ ...input, folders, primary, model: modelOf(input), edit });
  },
});

export const SUBSCRIBE_PATH = "/api/chat/subscribe";
export const subscriptionSchema = object({ sessionId: nonBlank(), fromSeq: optional(integer()) });

const events = route({
  method: "GET",
  path: SUBSCRIBE_PATH,
  input: subscriptionSchema,
  async handle({ input, incoming, response }, { app }) {
    const session = await app.sessions.open(input.sessionId);
    const lastEventId = String(incoming.headers["last-event-id"]);
    const fromSeq = /^\d+$/.test(lastEventId) ? Number(lastEventId) + 1 : (input.fromSeq ?? 0);
    await subscribe(session, fromSeq, openEventResponse(response));
    response.end();
  },
});

const answer = route({
  method: "POST",
  path: "/api/chat/answer",
  input: object({
    sessionId: nonBlank(),
    askId: nonBlank(),
    answer: nonBlank(),
    note: optional(string()),
  }),
  async handle({ input }, { app }) {
    await app.answer(input.sessionId, input);
    return { ok: true };
  },
});

const cancel = route({
  method: "POST",
  path: "/api/cancel",
  input: object({ sessionId: nonBlank() }),
  handle: async ({ input }, { app }) => ({
    ok: true,
    cancelled: await app.cancel(input.sessionId),
  }),
});

const QUEUED_PATH = "/api/sessions/<id>/queue/<number>";

const editQueued = route({
  method: "PATCH",
  path: QUEUED_PATH,
  input: refine(
    object({ message: optional(nonBlank()), steer: optional(boolean()) }),
    (change) => Object.keys(change).length > 0,
    'must have a "message" or "steer"',
  ),
  async handle({ id, number, input: { message: text, steer } }, { app }) {
    await (await app.runner(id)).editQueued(Number(number), { text, steer });
    return { ok: true };
  },
});

const withdraw = route({
  method: "DELETE",
  path: QUEUED_PATH,
  async handle({ id, number }, { app }) {
    await (await app.runner(id)).withdraw(Number(number));
    return { ok: true };
  },
});

export const chatRoutes = [chat, events, answer, cancel, editQueued, withdraw];
