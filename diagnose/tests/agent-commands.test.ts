import assert from "node:assert/strict";
import { prepare } from "../harness/app.ts";
import { after, calling, lastText, playedByRole, spawn, startTeam, use } from "../harness/team.ts";
import { FOREVER, POSIX_ONLY, test, until } from "../harness/test.ts";
import { read, say, write } from "../model/replies.ts";

async function prepareTeam(t, scripts, setup = {}) {
  const { asked, otherwise } = playedByRole(scripts);
  const { sandbox } = await prepare(t, { ...setup, otherwise });
  const agent = (...args: string[]) => sandbox.run(["agent", ...args]);
  const listed = async () => JSON.parse((await agent("list", "--json")).stdout).agents;
  return { asked, sandbox, agent, listed };
}

test("-p waits for the children, and prints only the answer from their results", async (t) => {
  const { sandbox, agent, listed } = await prepareTeam(t, {
    chat: [calling(spawn("@lead Lead", "planner")), say("Started."), say("All done.")],
    lead: [calling(spawn("@coder Write", "coder"))],
    coder: [calling(write("a", "a"))],
  });
  assert.deepEqual(await sandbox.run(["-p", "Go"]), { code: 0, stdout: "All done.\n", stderr: "" });
  assert.equal(sandbox.read("a"), "a");
  const [lead, coder] = await listed();
  const tree = `${lead.id} planner [finished] @lead Lead\n  ${coder.id} coder [finished] @coder Write\n`;
  assert.equal((await agent("hierarchy", lead.id)).stdout, tree);
  assert.equal(
    (await agent("hierarchy")).stdout,
    `${lead.parentId} Go\n${tree.replace(/^(?=.)/gm, "  ")}`,
  );
  assert.match(
    (await agent("list")).stdout,
    new RegExp(`^ID .*\n.*\n${coder.id} +coder +finished .* ${lead.id} +@coder Write\n$`),
  );
  assert.equal(JSON.parse((await sandbox.run(["ls", "--json"])).stdout).sessions.length, 1);
});

test(
  "Ctrl+C while only children run stops them, and exits 130",
  async (t) => {
    const { sandbox, asked, listed } = await prepareTeam(t, {
      chat: [calling(spawn("@a"))],
      a: [after(FOREVER)],
    });
    const run = sandbox.launch(["-p", "Go", "--json"]);
    await until(() => asked.a && run.output.stdout.includes('"type":"done"'));
    run.child.kill("SIGINT");
    assert.equal((await run.ended).code, 130);
    assert.deepEqual([(await listed())[0].state, asked.chat!.length], ["stopped", 2]);
  },
  POSIX_ONLY,
);

test("agent spawn runs one role to its report, and resume carries it on", async (t) => {
  const scripts = { a: [calling(write("a", "a")), say("Written."), say("Again.")] };
  const { asked, agent, listed } = await prepareTeam(t, scripts, {
    files: { task: "\ufeff@a Write" },
  });
  const first = await agent("spawn", "--role", "coder", "--prompt-file", "task");
  const [{ id }] = await listed();
  assert.deepEqual([first.code, first.stdout], [0, "Written.\n"]);
  assert.match(first.stderr, new RegExp(`Started coder ${id}`));
  const again = JSON.parse((await agent("resume", id, "--prompt", "More", "--json")).stdout);
  assert.deepEqual(
    [again.state, again.report, lastText(asked.a![2]!)],
    ["finished", "Again.", "More"],
  );
  assert.equal(asked.chat, undefined);
});

test("its limits end it as failed, and auto turns carry on while tasks remain", async (t) => {
  const task = (status) => calling(use("tasklist", { tasks: [{ id: "1", title: "Do", status }] }));
  const { asked, agent } = await prepareTeam(t, {
    loop: [1, 2, 3].map((limit) => calling(read("x", { limit }))),
    auto: [task("pending"), say("Later."), task("done"), say("Now.")],
    idle: [task("pending")],
  });
  const looped = await agent("spawn", "--prompt", "@loop", "--max-iterations", "2");
  assert.deepEqual([looped.code, asked.loop!.length], [1, 2]);
  assert.match(looped.stderr, /failed\. It reached its limit of 2 requests/);
  assert.match(
    (await agent("spawn", "--prompt", "@big", "--max-context-tokens", "10")).stderr,
    /10 tokens of context/,
  );
  assert.equal(
    (await agent("spawn", "--prompt", "@auto", "--max-auto-turns", "5")).stdout,
    "Now.\n",
  );
  await agent("spawn", "--prompt", "@idle", "--max-auto-turns", "2");
  assert.deepEqual([asked.auto!.length, asked.idle!.length], [4, 4]);
});

test("agent kill stops a child that another process runs", async (t) => {
  const team = await startTeam(t, { chat: [calling(spawn("@a"))], a: [after(FOREVER)] });
  await team.send();
  const { id } = await team.agent("a");
  const kill = () => team.sandbox.run(["agent", "kill", id]);
  assert.match(
    (await team.sandbox.run(["agent", "resume", id, "--prompt", "x"])).stderr,
    /process/,
  );
  assert.deepEqual(await kill(), { code: 0, stdout: `Stopped ${id}.\n`, stderr: "" });
  await team.becomes("idle");
  assert.equal((await team.dividers())[0].stopped, 1);
  assert.equal((await kill()).stdout, `${id} was not running.\n`);
});

test("a waiting child that another process stops gives up its place and its files", async (t) => {
  const team = await startTeam(
    t,
    {
      chat: [calling(spawn("@a"))],
      a: [calling(use("reserve_files", { paths: ["f"] }), use("run_command", { command: "true" }))],
    },
    {
      config: {
        agent: { maxConcurrent: 1, titleTimeoutMs: 0 },
        permissions: { run_command: "ask" },
      },
    },
  );
  await team.app.ok("POST", "/api/chat", { sessionId: team.session.id, message: "Go" });
  await team.becomes("waiting");
  await until(() => team.asked.chat!.length === 2);
  assert.equal((await team.sandbox.run(["agent", "kill", (await team.agent("a")).id])).code, 0);
  await until(async () => {
    team.scripts.other = [calling(spawn("@b"))];
    return (await team.app.chat("@other Go")).results[0].ok;
  });
  team.scripts.chat!.push(calling(write("f", "")));
  assert.equal((await team.send()).results[0].ok, true);
});

test("a mistake is one sentence, and leaves no session behind", async (t) => {
  const { sandbox, agent } = await prepareTeam(t, {});
  const mistakes: [string, number, RegExp][] = [
    ["", 2, /agent needs one of: spawn, list/],
    ["spawn --role coder", 2, /either --prompt or --prompt-file/],
    ["spawn --prompt x --max-iterations none", 2, /whole number/],
    ["spawn --prompt-file none", 1, /none/],
    ["spawn --prompt x --role nobody", 1, /no type "nobody"/],
    ["list --prompt x", 2, /cannot be used with agent list/],
    ["kill", 2, /needs a sub-agent's id/],
    ["resume nobody --prompt x", 1, /no session "nobody"/],
  ];
  for (const [line, code, pattern] of mistakes) {
    const run = await agent(...line.split(" ").filter(Boolean));
    assert.equal(run.code, code, run.stderr);
    assert.match(run.stderr, pattern);
    assert.equal(run.stderr.trim().split("\n").length, 1);
  }
  assert.equal((await sandbox.run(["ls"])).stdout, "No sessions yet.\n");
});
