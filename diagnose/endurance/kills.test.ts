// kill -9 at seeded moments: at a step that changes the disk, in a write, or by the clock.
// KILLS is how many must land inside an activity. One that comes too late is checked, and made again.
import assert from "node:assert/strict";
import { join } from "node:path";
import { NEVER_STARTED } from "../../src/sessions/members.ts";
import { LINUX_ONLY, SEED, test } from "../harness/test.ts";
import { assertNoLitter } from "./checks.ts";
import { prepareCompaction } from "./kills/compactions.ts";
import { prepareImport } from "./kills/imports.ts";
import { prepareRestore } from "./kills/restores.ts";
import { prepareRun } from "./kills/runs.ts";
import { startVictim, type Attempt, type Moment, type Victim } from "./kills/victim.ts";
import { seeded } from "./seeded.ts";

const KILLS = Number(process.env.KILLS ?? 16);
const KILLS_PER_FOLDER = 40;
const TIMEOUT_PER_KILL_MS = 60_000;
/** Of the kills, those that are followed by another while the next start repairs the damage. */
const SECOND_KILL_SHARE = 0.25;
/** And those after which a second server, which was running all along, takes over. */
const STANDBY_SHARE = 0.25;
const STEPS_OF_A_REPAIR = 30;

const ACTIVITIES = {
  run: prepareRun,
  compaction: prepareCompaction,
  restore: prepareRestore,
  import: prepareImport,
};
const NAMES = Object.keys(ACTIVITIES);

const MEASURES = ["step", "afterMs", "projectWrite"] as const;
/** An activity's last moment, by each measure. */
type Length = Required<Moment>;

/** Gives how long it took, or undefined if the server died first. */
async function perform(victim: Victim, attempt: Attempt, moment?: Moment) {
  const { child } = victim.app.server;
  await victim.lightFuse(moment);
  const startedAt = performance.now();
  const timer = moment?.afterMs && setTimeout(() => child.kill("SIGKILL"), moment.afterMs);
  try {
    await attempt.perform();
    return performance.now() - startedAt;
  } catch (error) {
    await victim.assertKilledBy(error);
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

async function measure(victim: Victim, attempt: Attempt): Promise<Length> {
  const afterMs = (await perform(victim, attempt))!;
  const counts = await victim.lightFuse();
  await attempt.check(true);
  return { ...counts, afterMs };
}

async function killOnce(victim: Victim, attempt: Attempt, moment: Moment) {
  const standby = victim.random() < STANDBY_SHARE ? await victim.serve() : undefined;
  const wasFinished = (await perform(victim, attempt, moment)) !== undefined;
  await victim.kill();
  const wasWriting = !wasFinished && victim.wasWriting();
  attempt.checkWreck?.();
  const repairStep = Math.ceil(victim.random() * STEPS_OF_A_REPAIR);
  const hitRepair =
    !standby && victim.random() < SECOND_KILL_SHARE && (await victim.killNextStart(repairStep));
  await victim.goOnWith(standby ?? (await victim.serve()));
  assert.equal((await victim.app.ok("GET", "/api/sessions")).warning, undefined);
  await attempt.check(wasFinished);
  await victim.assertNothingLost();
  await assertNoLitter(victim.sandbox.project);
  await assertNoLitter(join(victim.sandbox.data, "sessions"));
  return { inside: !wasFinished, whileWriting: wasWriting, tooLate: wasFinished, hitRepair };
}

function chooseMoment(length: Length, round: number, share: number): Moment {
  const measures = MEASURES.filter((kind) => length[kind] > 0);
  const kind = measures[round % measures.length]!;
  return { [kind]: Math.ceil(share * length[kind]) };
}

/** Kills until one lands inside. Each miss narrows the choice, so that this ends on any machine. */
async function killInside(victim: Victim, index: number, length: Length, tally) {
  const name = NAMES[index % NAMES.length]!;
  const round = Math.floor(index / NAMES.length);
  for (let miss = 0; ; miss++) {
    const moment = chooseMoment(length, round, victim.random() / 2 ** miss);
    const attempt = await ACTIVITIES[name](victim, `${name}${index}-${miss}`);
    const outcome = await killOnce(victim, attempt, moment).catch((error) => {
      throw new Error(`Kill ${index}, in a ${name}, at ${JSON.stringify(moment)}`, {
        cause: error,
      });
    });
    for (const [key, isSo] of Object.entries(outcome)) {
      tally[key] = (tally[key] ?? 0) + Number(isSo);
    }
    if (outcome.inside) return;
  }
}

async function assertEverySessionGoesOn(victim: Victim) {
  const { sessions } = await victim.app.ok("GET", "/api/sessions");
  const agents = (await victim.agents()).filter(({ problem }) => problem !== NEVER_STARTED);
  for (const { id } of [...agents, ...sessions]) {
    await victim.assertGoesOn(id);
    await victim.becomes("idle");
  }
}

for (let first = 0; first < KILLS; first += KILLS_PER_FOLDER) {
  const end = Math.min(first + KILLS_PER_FOLDER, KILLS);
  test(
    `kills ${first + 1} to ${end} lose nothing, tear nothing and stop no session (SEED=${SEED})`,
    async (t) => {
      const victim = await startVictim(t, seeded(String(first)));
      const lengths: Length[] = [];
      for (const [name, prepare] of Object.entries(ACTIVITIES)) {
        lengths.push(await measure(victim, await prepare(victim, name)));
      }
      const tallies = NAMES.map((name, index) => ({ name, steps: lengths[index]!.step }));
      for (let index = first; index < end; index++) {
        const turn = index % NAMES.length;
        await killInside(victim, index, lengths[turn]!, tallies[turn]);
      }
      await assertEverySessionGoesOn(victim);
      for (const tally of tallies) t.note(JSON.stringify(tally));
    },
    { ...LINUX_ONLY, timeout: (end - first + NAMES.length) * TIMEOUT_PER_KILL_MS },
  );
}
