// A server on the official A2A SDK. It prints its address, and a message's last line is what it does.
// Usage: node a2a-agent.mjs NOTES_FILE [plain]
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  AgentCard,
  Message,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";

const [notesFile, manner] = process.argv.slice(2);
const note = (kind, facts = {}) =>
  appendFileSync(notesFile, `${JSON.stringify({ kind, ...facts })}\n`);
const messageOf = (text, ids) => ({
  messageId: randomUUID(),
  role: "ROLE_AGENT",
  parts: [{ text }],
  ...ids,
});
const voices = new Map();

function voiceOf({ taskId, contextId, task }, bus) {
  const ids = { taskId, contextId };
  const fresh = Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } });
  return {
    open: () => bus.publish(AgentEvent.task(task ?? fresh)),
    reply: (text) =>
      bus.publish(AgentEvent.message(Message.fromJSON(messageOf(text, { contextId })))),
    status(state, text) {
      const status = { state: `TASK_STATE_${state}`, message: text && messageOf(text, ids) };
      bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status })));
    },
    artifact(artifactId, part, append = false) {
      const event = { ...ids, artifact: { artifactId, parts: [part] }, append };
      bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(event)));
    },
  };
}

const SKILLS = {
  say: ({ status }, words) => status("COMPLETED", words),
  async research({ status, artifact }) {
    artifact("report", { text: "A first draft" });
    status("WORKING", "Reading the sources");
    while (!existsSync(`${notesFile}.go`)) await sleep(10);
    artifact("report", { text: "Tax is " });
    artifact("report", { text: "20%." }, true);
    artifact("table", { data: { rate: 0.2 } });
    status("COMPLETED");
  },
  async remark({ status }, words) {
    status("WORKING", words);
    while (!existsSync(`${notesFile}.done`)) await sleep(10);
    status("COMPLETED");
  },
  book: ({ status }) => status("INPUT_REQUIRED", "Which city?"),
  fail: ({ status }) => status("FAILED", "No seats left"),
  hang({ status }) {
    status("WORKING", "Pondering");
    return new Promise(() => {});
  },
  async die({ status }) {
    status("WORKING", "Pondering");
    await sleep(200);
    process.exit(1);
  },
};

const executor = {
  async execute(request, bus) {
    const { userMessage, taskId, contextId } = request;
    const text = userMessage.parts[0].content.value;
    const [, verb, words] = /(\w+) ?(.*)$/.exec(text.split("\n").at(-1));
    const voice = voiceOf(request, bus);
    note("message", { text, taskId, contextId, metadata: userMessage.metadata });
    voices.set(taskId, voice);
    if (verb === "reply") return voice.reply(words);
    voice.open();
    await sleep(150);
    await SKILLS[verb](voice, words);
  },
  async cancelTask(taskId) {
    note("cancel", { taskId });
    voices.get(taskId).status("CANCELED");
  },
};

const app = express();
const server = app.listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;
const card = AgentCard.fromJSON({
  name: "test-agent",
  description: "Does as it is told.",
  version: "1.0.0",
  capabilities: { streaming: manner !== "plain" },
  supportedInterfaces: [
    { url: `${origin}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  ],
  defaultInputModes: ["text/plain"],
  defaultOutputModes: ["text/plain"],
});
const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
app.use(express.json(), ({ body, headers }, _response, next) => {
  note("request", { method: body?.method, authorization: headers.authorization });
  next();
});
app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
app.use("/rpc", jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
console.log(origin);
