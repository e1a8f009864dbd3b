// What ten sub-agents cost, when each waits one second for its model. Linux only, for the memory.
import { readFileSync } from "node:fs";
import { sleep } from "../../src/platform/async.ts";
import { calling, spawn, startTeam } from "../harness/team.ts";
import { say } from "../model/replies.ts";
import { inScope, report } from "./measure.ts";

const RUNS = 7;
const CHILDREN = 10;

function memoryMb(pid: number, field: "VmRSS" | "VmHWM") {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024;
}

async function main() {
  const times: number[] = [];
  const growths: number[] = [];
  while (times.length < RUNS) {
    await inScope(async (scope) => {
      const spawns = Array.from({ length: CHILDREN }, (_, index) => spawn(`@child Part ${index}`));
      const child = spawns.map(() => () => sleep(1000).then(() => say("Done.")));
      const team = await startTeam(scope, { chat: [say("Hello."), calling(...spawns)], child });
      const pid = team.app.server.child.pid!;
      await team.run("Hello");
      const before = memoryMb(pid, "VmRSS");
      const stream = await team.app.listen(team.session.id);
      await team.send("Go");
      const { at: startedAt } = await stream.next("tool_call");
      const { at: endedAt, finished } = await stream.next("transcript_divider");
      if (finished !== CHILDREN) throw new Error(`only ${finished} finished`);
      times.push(endedAt - startedAt);
      growths.push(memoryMb(pid, "VmHWM") - before);
    });
  }
  report("first spawn, to the last report", times);
  report("peak memory added", growths, "MB");
}

void main();
