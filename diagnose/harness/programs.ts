// Which of the machine's programs a server under test can find.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../src/platform/paths.ts";
import { LINUX_ONLY, needs, type Scope } from "./test.ts";

export const NEEDS_SANDBOX = LINUX_ONLY.skip
  ? LINUX_ONLY
  : needs(findProgram("bwrap"), "bubblewrap");

/** A folder to use as the whole of PATH. It holds these programs, by name or by path, and no others. */
export function programsOnly(scope: Scope, programs: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "br0agent-programs-"));
  scope.defer(() => rmSync(folder, { recursive: true, force: true }));
  for (const program of programs) {
    const file = program.includes("/") ? program : findProgram(program);
    assert.ok(file, `${program} is not installed`);
    symlinkSync(file, join(folder, program.split("/").at(-1)!));
  }
  return folder;
}
