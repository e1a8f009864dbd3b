// Has a server do one errand, over version 1.0 of the Agent2Agent protocol.
import { randomUUID } from "node:crypto";
import type { PeerAddress } from "../../config/peers.ts";
import { sleep } from "../../platform/async.ts";
import { RpcError, RpcPeer } from "../../platform/json-rpc.ts";
import { textAt } from "../../protocol/loose.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import type { Errand } from "../remote/errand.ts";
import { findEndpoint, type Endpoint } from "./card.ts";
import { faultOf, messagesIn, send } from "./http.ts";
import { Task } from "./task.ts";

const TASK_NOT_FOUND = -32001;
const UNSUPPORTED_OPERATION = -32004;
const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 2000;
const CANCEL_MS = 1000;

/** A stream answers one request many times. `isLast` is given each result. */
function call(
  endpoint: Endpoint,
  [method, params]: [string, JsonObject],
  signal: AbortSignal,
  isLast: (result: unknown) => boolean,
): Promise<unknown> {
  async function exchange(request: JsonObject): Promise<void> {
    const response = await send(endpoint, signal, request);
    for await (const answer of messagesIn(response)) {
      if (!isObject(answer) || !(answer.result ?? answer.error)) {
        throw faultOf(response, "JSON-RPC");
      }
      if (isObject(answer.error)) return void rpc.take({ id: request.id, error: answer.error });
      if (isLast(answer.result)) break;
    }
    rpc.take({ id: request.id });
  }
  const rpc: RpcPeer = new RpcPeer({
    send: (request) =>
      void exchange(request).catch((error: unknown) => rpc.fail(request.id, error)),
  });
  return rpc.request(method, { ...params, tenant: endpoint.tenant }, signal);
}

async function sendMessage(
  endpoint: Endpoint,
  errand: Errand,
  task: Task,
  thread?: JsonObject,
): Promise<void> {
  task.id = textAt(thread, "taskId");
  const message = {
    messageId: randomUUID(),
    role: "ROLE_USER",
    parts: [{ text: thread ? errand.message : errand.wholeStory }],
    contextId: textAt(thread, "contextId"),
    taskId: task.id,
    metadata: { br0agent: errand.nesting },
  };
  // Without a stream, a new task must be handed back at once, to have an id to be cancelled by.
  const configuration = { returnImmediately: !endpoint.canStream && !task.id, historyLength: 0 };
  const method = endpoint.canStream ? "SendStreamingMessage" : "SendMessage";
  await call(endpoint, [method, { message, configuration }], errand.signal, (event) =>
    task.take(event),
  );
}

/** The server may have lost or closed the task that was waiting for this message. */
async function begin(endpoint: Endpoint, errand: Errand, task: Task): Promise<void> {
  try {
    await sendMessage(endpoint, errand, task, errand.thread);
  } catch (error) {
    const isGone =
      error instanceof RpcError && [TASK_NOT_FOUND, UNSUPPORTED_OPERATION].includes(error.code);
    if (!isGone || !errand.thread || task.hasBegun) throw error;
    await sendMessage(endpoint, errand, task);
  }
}

async function follow(endpoint: Endpoint, { signal }: Errand, task: Task): Promise<void> {
  for (
    let pauseMs = FIRST_POLL_MS;
    !task.isAtRest;
    pauseMs = Math.min(2 * pauseMs, LONGEST_POLL_MS)
  ) {
    if (!task.id) throw new Error("its answer ended before it had named a task");
    await sleep(pauseMs, signal);
    const params = { id: task.id, historyLength: 0 };
    await call(endpoint, ["GetTask", params], signal, (latest) => task.take({ task: latest }));
  }
}

/** The run has ended already, and for a reason that matters more than this one's failure. */
async function abandon(endpoint: Endpoint, { id, hasEnded }: Task): Promise<void> {
  if (!id || hasEnded) return;
  const signal = AbortSignal.timeout(CANCEL_MS);
  await call(endpoint, ["CancelTask", { id }], signal, () => true).catch(() => {});
}

export async function sendOverA2a(peer: PeerAddress, errand: Errand): Promise<void> {
  const endpoint = await findEndpoint(peer, errand.signal);
  const task = new Task(errand);
  errand.heard();
  try {
    await begin(endpoint, errand, task);
    await follow(endpoint, errand, task);
  } catch (error) {
    await abandon(endpoint, task);
    throw error instanceof RpcError ? new Error(`it answered "${error.message}"`) : error;
  }
  task.conclude();
}
