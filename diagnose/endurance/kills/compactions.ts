// A compaction that needs a summary. It has happened whole, or not at all.
import assert from "node:assert/strict";
import { sent } from "../../harness/context.ts";
import { say } from "../../model/replies.ts";
import type { Attempt, Victim } from "./victim.ts";

const TURN_COUNT = 4;

export async function prepareCompaction(victim: Victim, name: string): Promise<Attempt> {
  const { app, session } = victim;
  const summary = `The summary of ${name}.`;
  for (let turn = 0; turn < TURN_COUNT; turn++) {
    app.model.script.push(say(`Words that masking cannot shorten, ${turn}. `.repeat(150)));
    await victim.run(`Talk about ${name}`);
  }
  victim.summary.text = ["## Goal\n", ...summary.split(/(?<= )/)];
  return {
    perform: () => app.ok("POST", "/api/compress", { sessionId: session.id }),
    async check(wasFinished) {
      victim.summary.text = ["A summary."];
      const isStored = (await victim.dividers()).some((one) => one.summary?.includes(summary));
      assert.ok(isStored || !wasFinished, "the finished compaction is lost");
      await victim.assertGoesOn(session.id);
      assert.equal(sent(app.model.requests.at(-1)!).includes(summary), isStored);
    },
  };
}
