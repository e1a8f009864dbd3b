// A sandbox's files with placeholders for all that depends on where it is, and the way back.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join, relative } from "node:path";
import { writeFiles } from "../harness/sandbox.ts";
import { ROOT } from "../harness/test.ts";
import { filesUnder } from "../harness/undo.ts";

export const RELEASES = join(ROOT, "diagnose", "releases");

type Replacements = [from: string | RegExp, to: string][];

/** The folders of a project's baseline and memory are named after a hash of its path. */
function placeholdersOf({ sandbox, model }): [string, string][] {
  const hash = createHash("sha256").update(sandbox.project).digest("hex");
  return [
    ["@ROOT@", sandbox.root],
    ["@BASE_URL@", model.baseUrl],
    ["@LONG_HASH@", hash.slice(0, 16)],
    ["@SHORT_HASH@", hash.slice(0, 10)],
  ];
}

function replaced(text: string, replacements: Replacements) {
  return replacements.reduce((result, [from, to]) => result.replaceAll(from, to), text);
}

function copy(source: string, target: string, inTexts: Replacements, inNames: Replacements) {
  for (const file of filesUnder(source)) {
    const name = replaced(relative(source, file), [...inTexts, ...inNames]);
    const text = replaced(fs.readFileSync(file, "latin1"), inTexts);
    writeFiles(target, { [name]: Buffer.from(text, "latin1") });
  }
}

/** No name keeps a leading dot, or git would obey the .gitignore among the uploads. */
export function pack(app, folder: string) {
  const hiding: Replacements = placeholdersOf(app).map(([mark, value]) => [value, mark]);
  copy(app.sandbox.root, folder, hiding, [["/.", "/dot-"]]);
}

/** A meta.json counts only while it gives its log's size and time, which a copy changes. */
function stampMeta(folder: string) {
  const file = join(folder, "meta.json");
  const meta = JSON.parse(fs.readFileSync(file, "utf8"));
  const log = join(folder, "messages.jsonl");
  const last = JSON.parse(fs.readFileSync(log, "utf8").trimEnd().split("\n").at(-1)!);
  if (last.seq !== meta.lastSeq) return;
  const { size, mtimeMs } = fs.statSync(log);
  fs.writeFileSync(file, JSON.stringify({ ...meta, logBytes: size, logModifiedAt: mtimeMs }));
}

export function unpack(app, folder: string) {
  const { root, data } = app.sandbox;
  copy(folder, root, placeholdersOf(app), [["/dot-", "/."]]);
  const sessions = join(data, "sessions");
  for (const id of fs.readdirSync(sessions)) stampMeta(join(sessions, id));
}

/** Snapshots hold modes, so the files must get the same ones on every machine. */
export function useUsualModes() {
  process.umask(0o022);
}
