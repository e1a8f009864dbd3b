// The command line of compare.mjs.
import { resolve } from "node:path";
import { parseArgs } from "node:util";

const text = (value) => ({ type: "string", default: value });
export const { values: opt } = parseArgs({
  options: {
    peers: text(process.env.PEERS),
    checkout: text(),
    agents: text(),
    workloads: text(),
    dump: text(),
    runs: text("5"),
    timeout: text("120"),
    json: { type: "boolean" },
    work: text("/var/tmp"), // Codex wants its home outside /tmp.
  },
});
export const PEERS = resolve(opt.peers ?? ".");
