// What a server holds in memory, without its garbage.
import { join } from "node:path";
import { ROOT, until } from "./test.ts";

export const PROBED_SERVER = [
  process.execPath,
  "--expose-gc",
  `--require=${join(ROOT, "diagnose", "harness", "heap-probe.cjs")}`,
  join(ROOT, "server.js"),
];

export async function heapOf({ child, output }) {
  const seen = output.stderr.length;
  child.kill("SIGUSR2");
  return Number(await until(() => /in use: (\d+)\n/.exec(output.stderr.slice(seen))?.[1]));
}
