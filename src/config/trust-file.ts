// trust.json: what the user has decided about each folder, and on which config.
import { replacePrivateFile } from "../platform/atomic-file.ts";
import { anyObject, boolean, dictionary, integer, object } from "../protocol/schema.ts";
import type { Infer } from "../protocol/schema.ts";
import { readStored } from "./stored-file.ts";

const TRUST_VERSION = 1;

const decisionSchema = object({ isTrusted: boolean(), config: anyObject });
export type Decision = Infer<typeof decisionSchema>;

const fileSchema = object({
  version: integer({ min: TRUST_VERSION, max: TRUST_VERSION }),
  folders: dictionary(decisionSchema),
});

/** It is read for each call, so that another process's decisions count, and are never overwritten. */
export class TrustFile {
  constructor(readonly path: string) {}

  decisionOn(folder: string): Decision | undefined {
    return this.read()[folder];
  }

  save(folder: string, decision: Decision): void {
    const folders = { ...this.read(), [folder]: decision };
    const text = JSON.stringify({ version: TRUST_VERSION, folders }, null, 2);
    replacePrivateFile(this.path, `${text}\n`);
  }

  private read(): Record<string, Decision> {
    return readStored(this.path, fileSchema)?.folders ?? {};
  }
}
