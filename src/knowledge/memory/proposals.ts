// What the learning review has proposed. None of it reaches a model until the user accepts it.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder, randomName, replaceFile } from "../../platform/atomic-file.ts";
import { sha256 } from "../../platform/hash.ts";
import * as paths from "../../platform/paths.ts";
import { decodeText, encodeText, readableText } from "../../platform/text-encoding.ts";
import { AppError } from "../../protocol/errors.ts";
import { proposalFields } from "../../protocol/memory.ts";
import { array, integer, object, optional, string } from "../../protocol/schema.ts";
import { tryParse, tryParseJson, type Infer } from "../../protocol/schema.ts";
import { isSameFact, type Facts } from "./facts.ts";

const FILE = "proposals.json";
const VERSION = 1;
const MAX_WAITING = 50;
const MAX_DISMISSED = 200;

const skillSchema = object({
  name: string(),
  primary: string(),
  path: string(),
  /** What the file held when the change was proposed. */
  before: optional(string()),
  /** The text of a skill from another folder, which this one would be used in place of. */
  rival: optional(string()),
});
type SkillChange = Infer<typeof skillSchema>;

const storedSchema = object({ ...proposalFields, skill: optional(skillSchema) });
export type StoredProposal = Infer<typeof storedSchema>;

const fileSchema = object({
  version: integer(),
  waiting: array(storedSchema),
  /** So that the user is not asked twice. */
  dismissed: array(string()),
});
type Contents = Infer<typeof fileSchema>;

export function textIfPresent(file: string): string | undefined {
  return paths.unlessMissing(() => readableText(readFileSync(file)));
}

/** What a proposed skill is compared with. */
export function textInUse({ before, rival }: SkillChange): string {
  return (rival ?? before ?? "").replaceAll("\r\n", "\n");
}

function markOf({ text, skill }: Pick<StoredProposal, "text" | "skill">): string {
  return skill ? sha256(Buffer.from(text)) : text;
}

/** With the line breaks and the encoding of the file that it replaces. */
function savedLike(oldBytes: Buffer, newText: string): Buffer {
  const { text: oldText, encoding } = decodeText(oldBytes);
  const text = oldText.includes("\r\n") ? newText.replaceAll("\n", "\r\n") : newText;
  return encodeText({ text, encoding: encoding === "legacy" ? "utf-8" : encoding });
}

export class Proposals {
  constructor(private readonly facts: Facts) {}

  list(): StoredProposal[] {
    return this.read().waiting;
  }

  /** Gives those that are new. While the list is full, none is taken. */
  offer(proposals: readonly Omit<StoredProposal, "id">[]): Promise<StoredProposal[]> {
    return this.facts.folder.locked(() => {
      const contents = this.read();
      const known = [...this.facts.list(), ...contents.dismissed];
      const taken: StoredProposal[] = [];
      for (const proposal of proposals) {
        const others = [...contents.waiting, ...taken];
        const isKnown = known.some((text) => isSameFact(text, markOf(proposal)));
        const isWaiting = others.some(({ text }) => isSameFact(text, proposal.text));
        if (isKnown || isWaiting || others.length >= MAX_WAITING) continue;
        taken.push({ ...proposal, id: randomName() });
      }
      if (taken.length > 0) this.write({ ...contents, waiting: [...contents.waiting, ...taken] });
      return taken;
    });
  }

  /** A fact may be reworded as it is accepted. */
  accept(id: string, reworded?: string): Promise<void> {
    return this.settle(id, async ({ text, skill }) => {
      if (skill) await this.writeSkill(skill, text);
      else this.facts.addLocked(reworded ?? text);
    });
  }

  dismiss(id: string): Promise<void> {
    return this.settle(id, async (proposal, contents) => {
      contents.dismissed = [...contents.dismissed, markOf(proposal)].slice(-MAX_DISMISSED);
    });
  }

  private settle(
    id: string,
    action: (proposal: StoredProposal, contents: Contents) => Promise<void>,
  ): Promise<void> {
    return this.facts.folder.locked(async () => {
      const contents = this.read();
      const proposal = contents.waiting.find((one) => one.id === id);
      if (!proposal) throw new AppError("not_found", "That proposal has been dealt with already.");
      await action(proposal, contents);
      this.write({ ...contents, waiting: contents.waiting.filter((one) => one !== proposal) });
    });
  }

  /** No turn's undo covers this, so the text that it replaces is kept. */
  private async writeSkill(skill: SkillChange, text: string): Promise<void> {
    const { name, primary, path, before } = skill;
    const file = paths.resolveLinks(path);
    if (!paths.isDirectory(primary) || !paths.isInside(paths.resolveLinks(primary), file)) {
      throw new AppError("file_error", `${path} has gone, or links outside the project.`);
    }
    function requireAsProposed(): void {
      if (textIfPresent(file) === before) return;
      throw new AppError("conflict", `${path} has changed since this was proposed; dismiss it.`);
    }
    requireAsProposed();
    const copy = join("replaced", `${name.replace(/[^\w-]/g, "_")}-${Date.now()}.md`);
    const oldBytes = before === undefined ? Buffer.alloc(0) : readFileSync(file);
    if (before !== undefined) this.facts.folder.write(copy, oldBytes);
    makeFolder(dirname(file));
    await replaceFile(
      file,
      savedLike(oldBytes, text),
      paths.statIfPresent(file),
      requireAsProposed,
    );
  }

  private read(): Contents {
    const { folder } = this.facts;
    const bytes = folder.read(FILE);
    if (!bytes) return { version: VERSION, waiting: [], dismissed: [] };
    const contents = tryParse(fileSchema, tryParseJson(readableText(bytes)));
    if (contents?.version === VERSION) return contents;
    const problem = "is damaged, or from a later br0agent; delete it to start afresh";
    throw new AppError("file_error", `${join(folder.path, FILE)} ${problem}.`);
  }

  private write(contents: Contents): void {
    this.facts.folder.write(FILE, `${JSON.stringify(contents, null, 2)}\n`);
  }
}
