// What must hold of a session and a folder, whatever has happened to them.
import assert from "node:assert/strict";
import { ofType } from "../harness/client.ts";
import { until } from "../harness/test.ts";
import { filesUnder } from "../harness/undo.ts";

export type Tree = Record<string, string>;

export const isTemporary = (path: string) => /\.(tmp|part)$/.test(path);

/** It waits, since a living server may be in the middle of a write. */
export async function assertNoLitter(folder: string) {
  const litter = () => filesUnder(folder).filter(isTemporary);
  await until(() => litter().length === 0, `the removal of ${litter().join()}`);
}

/** The paths at which two trees differ. Their contents would be too long to read in a failure. */
export function differences(first: Tree, second: Tree) {
  return Object.keys({ ...first, ...second }).filter((path) => first[path] !== second[path]);
}

/** Each path is as in one of the trees. */
export function assertWhole(tree: Tree, before: Tree, after: Tree, isExcused = (_path) => false) {
  const torn = differences(tree, before).filter((path) => tree[path] !== after[path]);
  const unexcused = torn.filter((path) => !isExcused(path));
  assert.deepEqual(unexcused, [], `half-written: ${unexcused.join()}`);
}

/** For an idle session: numbers only grow, each call has its result and each prompt its end. */
export function assertWellFormed(records) {
  const sorted = (items, key: string) => items.map((item) => String(item[key])).sort();
  assert.ok(records.slice(1).every(({ seq }, index) => seq > records[index].seq));
  assert.deepEqual(
    sorted(ofType(records, "tool_result"), "id"),
    sorted(ofType(records, "tool_call"), "id"),
  );
  const ends = [...ofType(records, "done"), ...ofType(records, "steer")];
  const ended = new Set(ends.map(({ promptSeq }) => promptSeq));
  assert.deepEqual(
    ofType(records, "prompt").filter(({ seq }) => !ended.has(seq)),
    [],
  );
}
