import { createHash } from "node:crypto";
import { SEED } from "../harness/test.ts";

/** Numbers from 0 to 1, which depend only on SEED and the name. */
export function seeded(name: string) {
  let count = 0;
  const digest = () => createHash("sha256").update(`${SEED} ${name} ${count++}`).digest();
  return () => digest().readUInt32BE() / 2 ** 32;
}
