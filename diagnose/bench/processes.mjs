// Starts an agent, and measures its time and memory.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { opt } from "./options.mjs";
import { write } from "./projects.mjs";
import { LAST_WORD, script, startProvider } from "./provider.mjs";

const procStat = (pid) =>
  fs.readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ").map(Number);

/** CPU time of all the descendants that have been waited for, in steps of 10 ms. */
function childCpuMs() {
  const fields = procStat("self");
  return (fields[13] + fields[14]) * 10;
}

export function treeRssMb(pid) {
  try {
    if (procStat(pid)[6] & 0x40) return 0; // Between fork and exec it would show its parent's memory a second time.
    const own =
      Number(/VmRSS:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) /
      1024;
    const children = fs
      .readdirSync(`/proc/${pid}/task`)
      .flatMap(
        (task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
      );
    return children.reduce((sum, child) => sum + treeRssMb(child), own);
  } catch {
    return 0; // It ended while we were reading.
  }
}

export const running = new Set();

export function launch(agent, url, cwd, command) {
  for (const [file, content] of Object.entries(agent.files(url))) {
    write(join(agent.home, file), content);
  }
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    HOME: agent.home,
    TMPDIR: agent.tmp,
    PWD: cwd,
    LANG: "C.UTF-8",
    ...agent.env,
  };
  const log = fs.openSync(agent.log, "w");
  const [cpu, start] = [childCpuMs(), performance.now()];
  const child = spawn(command[0], command.slice(1), {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", log, log],
  });
  fs.closeSync(log);
  const stop = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      /* Already gone. */
    }
  };
  const timer = setTimeout(stop, opt.timeout * 1000);
  running.add(stop);
  const exited = once(child, "exit")
    .then(([code, signal]) => ({
      status: code ?? signal,
      end: performance.now(),
      cpu: childCpuMs() - cpu,
    }))
    .finally(() => {
      clearTimeout(timer);
      stop();
      running.delete(stop);
    });
  return { child, start, stop, exited };
}

export function check(ok, problem) {
  if (!ok) throw new Error(problem);
}

/** One headless run. Throws unless the agent played the whole script and printed the answer. */
export async function headless(agent, workload, { count, dir = agent.small, sample } = {}) {
  const replies = script({ agent: agent.tools ?? agent.name, workload, count, dir });
  const provider = await startProvider(replies);
  const { child, start, exited } = launch(
    agent,
    provider.url,
    dir,
    agent.run(agent.home, provider.url),
  );
  let peak = 0;
  const sampler =
    sample &&
    setInterval(() => {
      peak = Math.max(peak, treeRssMb(child.pid));
    }, 2);
  const { status, end, cpu } = await exited.finally(() => {
    clearInterval(sampler);
    provider.close();
  });
  const output = fs.readFileSync(agent.log, "utf8");
  if (opt.dump) {
    write(join(opt.dump, `${agent.name}-${workload}.log`), output);
    write(
      join(opt.dump, `${agent.name}-${workload}.jsonl`),
      provider.requests.map((request) => `${request.body}\n`).join(""),
    );
  }
  const main = provider.requests.filter((request) => !request.side);
  check(
    status === 0 && main.length === replies.length && output.includes(LAST_WORD),
    `exit ${status} after ${main.length} of ${replies.length} requests: ${output.slice(-300).trim()}`,
  );
  return {
    cpu,
    peak,
    wall: end - start,
    first: main[0].at - start,
    tail: end - main.at(-1).at,
    sides: provider.requests.length - main.length,
    rounds: main.slice(1).map((request, i) => request.at - main[i].at),
    bodies: main.map((request) => JSON.parse(request.body)),
  };
}
