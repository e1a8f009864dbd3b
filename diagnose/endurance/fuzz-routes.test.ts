import assert from "node:assert/strict";
import fc from "fast-check";
import { SHIPPED_MODELS } from "../../src/config/models.ts";
import { ROUTES } from "../../src/http/router.ts";
import { startModel } from "../harness/app.ts";
import { SEED, test, until } from "../harness/test.ts";
import { cases, mutatedJson, PATIENT, pick } from "./fuzz-inputs.ts";
import { jsonOf, knownValues, oddValue, requestsFor, settingsLike } from "./fuzz-requests.ts";
import { furnish, startFuzzed, type Attempt, type Fuzzed } from "./fuzz-server.ts";

const CASES_A_ROUND = 20;
const sample = <Value>(values: fc.Arbitrary<Value>, numRuns: number, seed = SEED) =>
  fc.sample(fc.noBias(values), { seed, numRuns });

/** A fault does not end the test, so one run shows every route that has one. */
async function sendOrNote(server: Fuzzed, attempt: Attempt, faults: string[]) {
  try {
    return await server.send(attempt);
  } catch (error) {
    const { method, path, headers, body } = attempt;
    const sent = [method, path, JSON.stringify(headers), body].map((part) =>
      String(part ?? "").slice(0, 400),
    );
    faults.push(
      `${sent.join(" ")}\n  ${String(error).slice(0, 300)}\n${server.app.server.output.stderr.slice(0, 700)}`,
    );
    await server.app.restart("SIGKILL");
    await server.settle();
    return undefined;
  }
}

function report(faults: string[]) {
  assert.ok(faults.length === 0, faults.join("\n"));
}

async function fuzzEveryRoute(server: Fuzzed, seed: number, faults: string[]) {
  const whole = { minLength: ROUTES.length };
  const [order = []] = sample(fc.shuffledSubarray(ROUTES, whole), 1, seed);
  const accepting: string[] = [];
  let known = knownValues(server, await furnish(server));
  for (const [index, route] of order.entries()) {
    // Each that is accepted costs a restart.
    const count = route.path === "/api/shutdown" ? 2 : CASES_A_ROUND;
    const statuses: (number | undefined)[] = [];
    for (const attempt of sample(requestsFor(route, known), count, seed + index)) {
      statuses.push(await sendOrNote(server, attempt, faults));
    }
    if (!statuses.includes(200)) continue;
    accepting.push(`${route.method} ${route.path}`);
    const isUsedUp = route.method === "DELETE" || route.path.endsWith("/rewind");
    if (isUsedUp) known = knownValues(server, await furnish(server));
  }
  return accepting;
}

test(
  "every route answers any request with a success or a refusal",
  async (t) => {
    const server = await startFuzzed(t);
    const faults: string[] = [];
    const accepting = new Set<string>();
    const rounds = cases(1 / 300).numRuns;
    for (let round = 0; round < rounds; round++) {
      for (const name of await fuzzEveryRoute(server, SEED + round * 1000, faults)) {
        accepting.add(name);
      }
    }
    t.note(`${accepting.size} of ${ROUTES.length} routes accepted a request`);
    report(faults);
    assert.ok(accepting.size > ROUTES.length * 0.6, "too few requests got past the first check");
  },
  PATIENT,
);

test("the fuzzed server can reach no server but its model", async (t) => {
  const { app } = await startFuzzed(t);
  const other = await startModel(t);
  const { status } = await app.call("POST", "/api/setup/models", { baseUrl: other.baseUrl });
  assert.deepEqual([status, other.lookups], [502, []]);
  await until(() =>
    app.server.output.stderr.includes(`fenced off: ${new URL(other.baseUrl).host}`),
  );
});

const CONFIG = {
  port: 1,
  context: { mode: "normal", compactAt: 0.5 },
  tools: { disabled: ["grep"] },
  permissions: { run_command: { "*": "ask" }, webfetch: "deny" },
  personalData: { email: true, staff: "E-\\d{4}" },
  mcpServers: { a: { command: "a", args: ["b"], env: { C: "d" } } },
  lsp: { a: { command: "a", extensions: [".a"] } },
  remoteAgents: { a: { command: "a" } },
  checks: { "*.a": ["a"] },
};

test(
  "a settings file with any damage is stored or refused",
  async (t) => {
    const server = await startFuzzed(t);
    const profile = {
      ...SHIPPED_MODELS.models[0],
      ...server.app.profile,
      headers: { a: "b" },
      extraBody: { c: 1 },
    };
    const files = {
      "/api/config": CONFIG,
      "/api/models/file": { models: [profile] },
      "/api/agents": { description: "A type", prompt: "Do it", tools: ["grep"], maxRuntime: 1 },
    };
    const faults: string[] = [];
    for (const [path, value] of Object.entries(files)) {
      const post = (text: string) => ({
        method: "POST",
        path,
        body: JSON.stringify({ name: "a", text }),
      });
      assert.equal(await server.send(post(JSON.stringify(value))), 200);
      for (const text of sample(settingsLike(value), cases(1 / 5).numRuns)) {
        await sendOrNote(server, post(text), faults);
      }
    }
    report(faults);
  },
  PATIENT,
);

const VIEWS = [
  "",
  "messages",
  "context",
  "context/request",
  "export",
  "agents",
  "artifacts",
  "diff",
];

test(
  "an archive with any damage is refused, or gives a session that can be read and continued",
  async (t) => {
    const server = await startFuzzed(t);
    const { session, seq } = await furnish(server);
    await session.post("/context", { op: "pin", ids: [seq] });
    await server.app.ok("POST", "/api/compress", { sessionId: session.id });
    await session.turn("Three", [], { editSeq: (await session.turn("Rewritten")).seq });
    const archive = await session.get("/export");
    const others = pick(archive.sessions[0].records.flatMap((record) => [record.seq, record.type]));
    const damaged = mutatedJson(archive, fc.oneof(oddValue, others));
    const faults: string[] = [];
    let importedCount = 0;
    for (const [index, value] of sample(damaged, cases(1 / 10).numRuns).entries()) {
      const send = (method: string, path: string, body?: string) =>
        sendOrNote(server, { method, path, body }, faults);
      const id = `copy${index}`;
      const copy = jsonOf(value).replace(session.id, id);
      await send("POST", "/api/sessions/import", copy);
      // The whole archive then meets a damaged local session of the same id.
      await send("POST", "/api/sessions/import", jsonOf(archive).replace(session.id, id));
      for (const view of VIEWS) await send("GET", `/api/sessions/${id}${view && `/${view}`}`);
      const prompt = JSON.stringify({ sessionId: id, message: "Go on", modelId: "m" });
      if ((await send("POST", "/api/chat", prompt)) === 200) importedCount++;
      await send("POST", `/api/sessions/${id}/fork`);
      await send("DELETE", `/api/sessions/${id}`);
    }
    await sendOrNote(server, { method: "GET", path: "/api/search?q=One" }, faults);
    report(faults);
    assert.ok(importedCount > 0);
  },
  PATIENT,
);
