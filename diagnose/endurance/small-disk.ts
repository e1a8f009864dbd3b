// A real disk of a few megabytes, in a mount namespace that only the server and this test can reach.
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Setup } from "../harness/app.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { ROOT, until, type Scope } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";

const PAGE_BYTES = 4096;
const PRIVATELY = ["--map-root-user", "--mount"];
const MOUNT = ["mount", "-t", "tmpfs", "-o", "size=4m,nr_inodes=1000", "small"];
/** It copies the sandbox to the disk, puts that in its place, and stays so that the namespace does. */
const HOLD = `${MOUNT.join(" ")} "$1" && cp -a "$2/." "$1" && mount --bind "$1" "$2" && echo held`;

const canMount = spawnSync("unshare", [...PRIVATELY, ...MOUNT, tmpdir()]).status === 0;
export const NEEDS_MOUNTS = { skip: !canMount && "this account cannot mount a private tmpfs" };

function untilFull(step: (count: number) => void) {
  for (let count = 0; ; count++) {
    try {
      step(count);
    } catch (error) {
      if (error.code === "ENOSPC") return count;
      throw error;
    }
  }
}

/** A disk is full when it has no block left, or no room for another name. */
export const SHORTAGES = {
  blocks(folder: string, left: number) {
    const file = join(folder, "ballast");
    untilFull(() => fs.appendFileSync(file, Buffer.alloc(256 * PAGE_BYTES)));
    fs.truncateSync(file, fs.statSync(file).size - left * PAGE_BYTES);
  },
  names(folder: string, left: number) {
    untilFull((count) => fs.writeFileSync(join(folder, String(count)), ""));
    for (let count = 0; count < left; count++) fs.rmSync(join(folder, String(count)));
  },
};

export async function startOnSmallDisk(scope: Scope, setup: Setup = {}) {
  const staging = new Sandbox(scope).project;
  const { app, sandbox, session } = await startSession(scope, setup);
  const script = `${HOLD} && exec sleep 3600`;
  const holder = sandbox.launch(["-c", script, "sh", staging, sandbox.root], {
    command: ["unshare", ...PRIVATELY, "sh"],
  });
  await until(() => holder.output.stdout, "the mount");
  const entering = [`--target=${holder.child.pid}`, "--user", "--mount", "--preserve-credentials"];
  const inside = (...command: string[]) => execFileSync("nsenter", [...entering, ...command]);
  const reach = (path: string) => `/proc/${holder.child.pid}/root${path}`;
  const ballast = reach(join(sandbox.root, "ballast"));

  async function restart() {
    app.server.child.kill();
    await app.server.ended;
    const command = ["nsenter", ...entering, process.execPath, join(ROOT, "server.js")];
    app.server = await sandbox.serve(undefined, { command });
  }
  await restart();

  return {
    app,
    sandbox,
    session,
    restart,
    /** Where the test finds what the server has at a path. */
    reach,
    tree: (folder = "") => sandbox.tree({ root: reach(sandbox.path(folder)) }),
    async whileShort(shortage: string, left: number, work: () => Promise<unknown>) {
      fs.mkdirSync(ballast);
      SHORTAGES[shortage](ballast, left);
      return work().finally(() => fs.rmSync(ballast, { recursive: true }));
    },
    /** A mode would not bind root, so the folder is mounted again. */
    async whileReadOnly(folder: string, work: () => Promise<unknown>) {
      inside("mount", "--bind", "-o", "ro", folder, folder);
      return work().finally(() => inside("umount", "--lazy", folder));
    },
  };
}
