// Works out bubblewrap's arguments: a read-only machine with no network, and a few folders to write in.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { oneLine } from "../protocol/text.ts";
import { ancestry, isDirectory, isInside, lstatIfPresent, resolveLinks } from "./paths.ts";

/** All paths are absolute. */
export interface Bounds {
  writable: readonly string[];
  readOnly: readonly string[];
  hidden: readonly string[];
}

interface Mount {
  path: string;
  kind: "writable" | "readOnly" | "hidden" | "scratch";
}

/** These hold the sockets of Docker, D-Bus, tmux and the like, each of which is a way out. */
const SCRATCH_FOLDERS = ["/tmp", "/var/tmp", "/run"];
/** NixOS keeps its programs here. */
const KEPT_IN_SCRATCH = ["/run/current-system"];
const BASE = "--ro-bind / / --dev /dev --proc /proc".split(" ");
/** Root would otherwise keep the power to take the mounts away. */
const ISOLATION = "--unshare-all --cap-drop ALL --die-with-parent".split(" ");
const PRIVATE_CACHES = "--setenv TMPDIR /tmp --setenv XDG_CACHE_HOME /tmp/cache".split(" ");
const TRIAL_TIMEOUT_MS = 10_000;

/** Why it cannot make a sandbox on this machine. Undefined when it can. */
export function bubblewrapFault(program: string): string | undefined {
  const options = { encoding: "utf8", timeout: TRIAL_TIMEOUT_MS } as const;
  const trial = spawnSync(program, [...BASE, ...ISOLATION, "/bin/sh", "-c", ":"], options);
  if (trial.status === 0) return undefined;
  return oneLine(trial.error?.message ?? trial.stderr) || "it failed";
}

/** A folder is made where it is missing, or a command could make one of its own in its place. */
export function guardedInProject(folder: string): string[] {
  const git = join(folder, ".git");
  const own = join(folder, ".br0agent");
  const hooks = join(git, "hooks");
  if (isDirectory(git) && !lstatIfPresent(hooks)) mkdirSync(hooks);
  if (!lstatIfPresent(own)) mkdirSync(own);
  // `git clean` and `git stash -u` fail on an empty folder that they cannot remove.
  if (lstatIfPresent(own)?.isDirectory() && readdirSync(own).length === 0) {
    writeFileSync(join(own, ".gitignore"), "/.gitignore\n");
  }
  if (!isDirectory(git)) return [own, git];
  const parts = [hooks, join(git, "config")];
  // Nothing can be mounted on a link, or on what is not there, so then all of .git is guarded.
  const isPlain = parts.every((part) => lstatIfPresent(part)?.isSymbolicLink() === false);
  return [own, ...parts, ...(isPlain ? [] : [git])];
}

function mountsOf(paths: readonly string[], kind: Mount["kind"]): Mount[] {
  const present = paths.filter((path) => existsSync(path)).map((path) => resolveLinks(path));
  return [...new Set(present)].map((path) => ({ path, kind }));
}

function governing(mounts: readonly Mount[], path: string): Mount | undefined {
  return mounts.findLast((mount) => isInside(mount.path, path));
}

/** Outer ones first. Of two on one path, the later wins. */
function inOrder(mounts: readonly Mount[]): Mount[] {
  return [...mounts].sort((first, second) => first.path.length - second.path.length);
}

/** A mount cannot be renamed, so these keep a guarded path from being moved away with its folder. */
function pinsFor(guarded: readonly Mount[], all: readonly Mount[]): Mount[] {
  const folders = guarded.flatMap(({ path }) => ancestry(dirname(path)));
  const movable = folders.filter((folder) => governing(all, folder)?.kind === "writable");
  return mountsOf(movable, "writable");
}

/** Beside a project in /tmp, a write must fail, and not land in the scratch folder unnoticed. */
function surroundings(writable: readonly Mount[], scratch: readonly Mount[]): Mount[] {
  const tops = writable.flatMap(({ path }) =>
    ancestry(dirname(path)).filter((step) => scratch.some((one) => one.path === dirname(step))),
  );
  const isTemporary = (top: string): boolean => !isInside("/run", top);
  return mountsOf(tops.filter(isTemporary), "readOnly");
}

/** A mount inside a hidden folder would bring its own name back into view. */
function withoutCovered(hidden: readonly Mount[], writable: readonly Mount[]): Mount[] {
  const both = inOrder([...writable, ...hidden]);
  return hidden.filter(({ path }) => governing(both, dirname(path))?.kind !== "hidden");
}

function planMounts(bounds: Bounds): Mount[] {
  const scratch = mountsOf(SCRATCH_FOLDERS, "scratch");
  const writable = mountsOf(bounds.writable, "writable");
  const hidden = withoutCovered(mountsOf(bounds.hidden, "hidden"), writable);
  const open = inOrder([...scratch, ...surroundings(writable, scratch), ...writable, ...hidden]);
  const readOnly = mountsOf(bounds.readOnly, "readOnly").filter(
    ({ path }) => governing(open, path)?.kind === "writable",
  );
  const all = inOrder([...open, ...readOnly]);
  return inOrder([...pinsFor([...readOnly, ...hidden], all), ...all]);
}

function argumentsOf({ path, kind }: Mount): string[] {
  if (kind === "writable") return ["--bind", path, path];
  if (kind === "readOnly") return ["--ro-bind", path, path];
  return isDirectory(path) ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
}

export function bubblewrapArguments(bounds: Bounds): string[] {
  const mounts = planMounts(bounds);
  const emptied = mounts.filter(({ path, kind }) => kind === "hidden" && isDirectory(path));
  return [
    ...BASE,
    ...mounts.flatMap(argumentsOf),
    ...KEPT_IN_SCRATCH.flatMap((path) => ["--ro-bind-try", path, path]),
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
    ...ISOLATION,
    ...PRIVATE_CACHES,
  ];
}
