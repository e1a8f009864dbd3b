// How the agents of one team work together: messages, reserved files and the board.
import assert from "node:assert/strict";
import { assertFailed } from "../harness/app.ts";
import { after, calling, lastText, spawn, startTeam, use } from "../harness/team.ts";
import { gate, test, until } from "../harness/test.ts";
import { edit, operate, say, write } from "../model/replies.ts";

test("siblings see each other, and may send ten messages of 2,000 characters, unless read-only", async (t) => {
  const sent = gate();
  const team = await startTeam(t, {
    chat: [calling(spawn("@b", "coder"), spawn("@r", "researcher"), spawn("@a", "coder"))],
    b: [after(sent.opened)],
    r: [after(sent.opened)],
    a: [
      async () => {
        const [b, r] = await team.agents();
        const tell = (id, message) => use("agent_message", { id, message });
        const many = Array.from({ length: 11 }, (_, index) => tell(b.id, `Note ${index}`));
        return {
          calls: [
            use("agent_status"),
            tell(r.id, "Hi"),
            tell(b.id, "x".repeat(2001)),
            use("agent_status", { id: b.id }),
            ...many,
          ],
        };
      },
      () => {
        sent.open();
        return say("Sent.");
      },
    ],
  });
  await team.run();
  const [status, toReader, tooLong, prying, ...many] = await team.outputs("a");
  assert.match(status, /Your siblings:\n\w+ coder \[running.*@b\n\w+ researcher/);
  assert.match(toReader + tooLong + prying, /read-only.*2,000 characters.*not one of your own/);
  assert.deepEqual(
    many.map((output) => /resource_exhausted/.test(output)),
    [...Array(10).fill(false), true],
  );
  assert.match(
    lastText(team.asked.b!.at(-1)!),
    /From your sibling coder \w+:\]\nNote 0[^]*Note 9$/,
  );
});

test("a reservation keeps others' file tools out, by name, until its release or its holder's end", async (t) => {
  const [tried, triedAgain] = [gate(), gate()];
  const team = await startTeam(
    t,
    {
      chat: [calling(spawn("@holder", "coder"))],
      holder: [
        calling(use("reserve_files", { paths: ["src", "b"] }), write("src/own", "")),
        after(tried.opened, { calls: [use("reserve_files", { paths: ["b"], release: true })] }),
        after(triedAgain.opened),
      ],
    },
    { files: { "src/a": "a", b: "b" } },
  );
  async function attempt(...calls) {
    team.scripts.chat!.push(calling(...calls));
    return (await team.send("Try")).results;
  }
  await team.send();
  await team.request("holder", 2);
  const holder = new RegExp(`reserved by coder ${(await team.agent("holder")).id}`);
  const refused = await attempt(
    edit("src/a", "a", "x"),
    write("b", "x"),
    operate("delete", "src", { recursive: true }),
    use("reserve_files", { paths: ["c", "src/a"] }),
  );
  for (const result of refused) assertFailed(result, holder);
  tried.open();
  await team.request("holder", 3);
  assert.deepEqual(
    (await attempt(write("b", "x"), write("src/a", "x"))).map(({ ok }) => ok),
    [true, false],
  );
  triedAgain.open();
  await until(async () => (await team.dividers()).length > 0);
  await team.becomes("idle");
  assert.equal((await attempt(write("src/a", "x")))[0].ok, true);
});

test("the board is the chat's task list, with cards, workers and notes for the whole tree", async (t) => {
  const tried = gate();
  const cards = (...changes) => use("board", { cards: changes });
  const team = await startTeam(t, {
    chat: [
      calling(
        use("tasklist", { tasks: [{ id: "1", title: "Cart" }] }),
        spawn("@a", "coder"),
        spawn("@b", "coder"),
      ),
    ],
    a: [
      calling(
        cards({
          id: "2",
          title: "Total",
          parent: "1",
          priority: "high",
          status: "in_progress",
          worker: "me",
        }),
        use("board", { note: "Cents!" }),
      ),
      after(tried.opened, { calls: [cards({ id: "2", status: "blocked" }), use("tasklist")] }),
    ],
    b: [
      async () => {
        await team.request("a", 2);
        return {
          calls: [
            cards({ id: "2", worker: "me" }),
            cards({ id: "1", parent: "2" }),
            cards({ id: "1", worker: "x" }),
            use("board"),
          ],
        };
      },
      () => {
        tried.open();
        return say("Tried.");
      },
    ],
  });
  await team.run();
  const { id } = await team.agent("a");
  const [taken, looped, unknown, seen] = await team.outputs("b");
  assert.match(
    taken + looped + unknown,
    /belongs to \w+, which is still at work.*a part of itself.*no agent x/,
  );
  assert.equal(
    seen,
    `1. [todo] Cart\n2. [in_progress] Total (part of 1; high priority; worker ${id})\nNote by coder ${id}: Cents!`,
  );
  assert.equal((await team.outputs("a")).at(-1), "The task list is empty.");
  await team.app.restart();
  assert.equal((await team.session.get("/messages")).tasks[1].status, "blocked");
  assert.deepEqual((await team.session.get("/agents")).notes, [
    { by: `coder ${id}`, text: "Cents!" },
  ]);
});

test("a glob is refused where paths are named, and a name that only looks like one is taken", async (t) => {
  const reserve = (...paths: string[]) => use("reserve_files", { paths });
  const calls = [reserve("a", "lib/*.js"), reserve("lib/{a,b}.js"), reserve("app/[id]/page.tsx")];
  const team = await startTeam(t, {
    chat: [calling(use("agent_spawn", { task: "@b", paths: ["*.js"] }), spawn("@a"))],
    a: [calling(...calls)],
  });
  await team.run();
  const [starred, braced, bracketed] = await team.outputs("a");
  const [spawned] = (await team.session.records()).filter(({ type }) => type === "tool_result");
  for (const output of [starred, braced, spawned.output]) {
    assert.match(output, /is a pattern.*Nothing/);
  }
  assert.equal(bracketed, "You hold: app/[id]/page.tsx.");
});
