// What is measured. Each workload returns { figure: number }.
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer, get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { PROMPT } from "./contenders.mjs";
import { check, headless, launch, treeRssMb } from "./processes.mjs";
import { source, write } from "./projects.mjs";
import { sourceFile } from "./provider.mjs";

export const median = (values) => {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
};

const parts = (body) =>
  [body.tools, body.instructions, ...(body.messages ?? body.input)].map(
    (part) => JSON.stringify(part) ?? "",
  );
const results = (body) =>
  (body.messages ?? body.input)
    .filter((m) => m.role === "tool" || m.type === "function_call_output")
    .map((m) => JSON.stringify(m));

/** Counts the rounds whose tool result lacks the expected text. Throws if most do: the adapter is out of date. */
function lostResults({ bodies }, expected) {
  const lost = bodies
    .slice(1)
    .map((body) => results(body).at(-1) ?? "")
    .filter((result, i) => !result.includes(expected(i)));
  check(lost.length < bodies.length / 2, `wrong tool results: ${lost[0]?.slice(0, 300)}`);
  return lost.length;
}

export const WORKLOADS = {
  async cold(agent) {
    const {
      first,
      wall,
      cpu,
      sides,
      bodies: [body],
    } = await headless(agent, "cold");
    const prefix = Buffer.byteLength(parts(body).join("")) - PROMPT.length;
    return {
      "first request ms": first,
      "exit ms": wall,
      "cpu ms": cpu,
      "side calls": sides,
      "prefix bytes": prefix,
      tools: body.tools.flatMap((tool) => tool.tools ?? tool).length,
    };
  },
  async memory(agent) {
    // A run of its own, because sampling disturbs timing.
    return { "peak rss MB": (await headless(agent, "cold", { sample: true })).peak };
  },
  async read(agent) {
    const run = await headless(agent, "read", { count: 100 });
    const sent = run.bodies.map(parts);
    const stable = sent
      .slice(1)
      .filter((now, i) => sent[i].every((part, j) => part === now[j])).length;
    return {
      "ms/round": median(run.rounds),
      "first 20": median(run.rounds.slice(0, 20)),
      "last 20": median(run.rounds.slice(-20)),
      "wall ms": run.wall,
      "cpu ms": run.cpu,
      "stable prefix %": (100 * stable) / run.rounds.length,
      "lost results": lostResults(run, (i) => `file ${i};`),
    };
  },
  async edit(agent) {
    const { large } = agent;
    write(sourceFile(large, 0), source(0));
    const run = await headless(agent, "edit", { count: 30, dir: large });
    check(
      fs.readFileSync(sourceFile(large, 0), "utf8").includes("revision 30;"),
      `edits not applied: ${results(run.bodies.at(-1))[1]?.slice(0, 300)}`,
    );
    return { "ms/round": median(run.rounds.slice(1)), "wall ms": run.wall, "cpu ms": run.cpu };
  },
  async shell(agent) {
    const run = await headless(agent, "shell", { count: 30 });
    return {
      "ms/round": median(run.rounds),
      "wall ms": run.wall,
      "cpu ms": run.cpu,
      "lost results": lostResults(run, (i) => `hi ${i + 7000}`),
    };
  },
  async stream(agent) {
    const run = await headless(agent, "stream", { count: 50000 });
    return { "request to exit ms": run.tail, "wall ms": run.wall, "cpu ms": run.cpu };
  },
  async server(agent) {
    if (!agent.serve) return {};
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    const [command, path] = agent.serve(String(port), agent.home);
    const answers = () =>
      new Promise((done) => {
        const req = get({ host: "127.0.0.1", port, path, agent: false, timeout: 250 }, (res) =>
          done(res.resume().statusCode === 200),
        );
        req.on("timeout", () => req.destroy()).on("error", () => done(false));
      });
    const { child, start, stop, exited } = launch(
      agent,
      "http://127.0.0.1:1/v1",
      agent.small,
      command,
    );
    try {
      while (!(await answers())) {
        check(
          child.exitCode === null && !child.signalCode,
          `never ready: ${fs.readFileSync(agent.log, "utf8").slice(-300)}`,
        );
        await sleep(2);
      }
      const ready = performance.now() - start;
      await sleep(2000);
      return { "ready ms": ready, "idle rss MB": treeRssMb(child.pid) };
    } finally {
      stop();
      await exited;
    }
  },
};
