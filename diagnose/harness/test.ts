// node:test, with a time-out on every test and clean-up that runs in reverse order.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, test as nodeTest } from "node:test";
import { sleep } from "../../src/platform/async.ts";

/** The test bundles run from .build/<suite>/. */
export const ROOT = join(__dirname, "..", "..");
export const SEED = Number(process.env.SEED ?? 20261225);
/**
 * The longest wait for one step. It stays under the product's own time-outs of 30 s, so that one of
 * those cannot pass for a cancel. A wait for long work must therefore follow its progress.
 */
export const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 25_000);
const TEST_TIMEOUT_MS = 600_000;

export interface Scope {
  defer(cleanUp: () => unknown): void;
  note(message: string): void;
}

export interface TestOptions {
  skip?: string | false;
  timeout?: number;
}

/** For what the tests of one file share. */
export const sharedCleanUps: (() => unknown)[] = [];
let hasTests = false;

export async function cleanUpShared() {
  for (const cleanUp of sharedCleanUps.splice(0)) await cleanUp();
}

export function test(name: string, body: (scope: Scope) => unknown, options: TestOptions = {}) {
  if (!hasTests) after(cleanUpShared);
  hasTests = true;
  void nodeTest(name, { timeout: TEST_TIMEOUT_MS, ...options }, async (context) => {
    const cleanUps: (() => unknown)[] = [];
    context.after(async () => {
      const failures: unknown[] = [];
      for (const cleanUp of cleanUps.reverse()) {
        await Promise.resolve()
          .then(cleanUp)
          .catch((error) => failures.push(error));
      }
      if (failures.length > 0) throw failures[0];
    });
    await body({
      defer: (cleanUp) => cleanUps.push(cleanUp),
      note: (message) => context.diagnostic(message),
    });
  });
}

/** A user without the program sees a skip. Under CI the test runs, and so fails. */
export function needs(found: unknown, what: string): TestOptions {
  return { skip: !found && !process.env.CI && `${what} is not installed` };
}

export const POSIX_ONLY = { skip: process.platform === "win32" && "needs a POSIX system" };
export const LINUX_ONLY = { skip: process.platform !== "linux" && "needs Linux" };

export const WIRE = join(ROOT, "..", "shared", "wire");
export const NEEDS_WIRE = { skip: !existsSync(WIRE) && "../shared/wire is not there" };

/** Polls until the probe gives something. */
export async function until<Found>(probe: () => Found | Promise<Found>, what = String(probe)) {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const found = await probe();
    if (found) return found as NonNullable<Found>;
    await sleep(10);
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** A promise that the test resolves. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

export const FOREVER = new Promise(() => {});
