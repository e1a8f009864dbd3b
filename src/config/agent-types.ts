// The definitions of sub-agents: one file each, which the user edits.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, replacePrivateFile } from "../platform/atomic-file.ts";
import { isReservedName, resolveLinks, statIfPresent, unlessMissing } from "../platform/paths.ts";
import { limitFields } from "../protocol/agents.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { array, boolean, integer, nonBlank, number, object, optional } from "../protocol/schema.ts";
import { parse, refine, string, withDefault, type Infer } from "../protocol/schema.ts";
import { clip } from "../protocol/text.ts";
import { STARTERS, USUAL_AGENT_TYPE } from "./agent-starters.ts";
import { checkSaved, decodeSaved, UserFile, warnOfUnknownKeys } from "./user-file.ts";
import type { UserFileOptions } from "./user-file.ts";

const definitionSchema = object({
  description: nonBlank(),
  prompt: withDefault(string(), ""),
  tools: optional(array(string())),
  model: optional(string()),
  inheritContext: optional(boolean()),
  spawnTypes: optional(array(string())),
  needsPaths: optional(boolean()),
  ...limitFields,
  maxRuntime: optional(refine(number(), (seconds) => seconds > 0, "must be above 0")),
  localMaxDepth: optional(integer()),
});
export type Definition = Infer<typeof definitionSchema>;

export interface AgentType {
  name: string;
  /** Undefined while its file is broken. */
  definition?: Definition;
  warning?: string;
}

const NAME = /^[a-z\d][\w-]{0,39}$/i;
/** Once this is there, a starter that the user deletes stays away. */
const STARTERS_MARK = ".starters-1";
const NAME_RULE = "A name is up to 40 letters, digits, dashes and underscores.";

export class AgentTypes {
  private readonly files = new Map<string, UserFile<Definition>>();

  constructor(readonly folder: string) {}

  writeStartersOnce(): void {
    if (existsSync(join(this.folder, STARTERS_MARK))) return;
    this.restoreStarters();
    writeFileSync(join(this.folder, STARTERS_MARK), "");
  }

  missingStarters(): string[] {
    return Object.keys(STARTERS).filter((name) => !existsSync(this.pathOf(name)));
  }

  restoreStarters(): void {
    makePrivateFolder(this.folder);
    for (const name of this.missingStarters()) {
      const text = `${JSON.stringify(STARTERS[name], null, 2)}\n`;
      writeFileSync(this.pathOf(name), text, { mode: PRIVATE_FILE });
    }
  }

  list(): AgentType[] {
    const files = unlessMissing(() => readdirSync(this.folder)) ?? [];
    const names = files
      .filter((file) => /^[^.].*\.json$/.test(file))
      .map((file) => file.slice(0, -5));
    return names.sort().map((name) => this.load(name));
  }

  /** The usual type works even when its file has been deleted. */
  find(name: string): AgentType | undefined {
    const listed = this.list().find((type) => type.name === name);
    if (listed || name !== USUAL_AGENT_TYPE) return listed;
    return { name, definition: parse(definitionSchema, STARTERS[name]) };
  }

  /** Empty for what cannot be read, of which the type's warning tells. */
  textOf(name: string): string {
    try {
      return this.isFile(name) ? decodeSaved(readFileSync(this.pathOf(name))) : "";
    } catch {
      return "";
    }
  }

  save(name: string, text: string, isNew: boolean): void {
    if (!NAME.test(name) || isReservedName(name, "win32")) {
      throw new AppError("bad_request", NAME_RULE);
    }
    if (isNew && existsSync(this.pathOf(name))) {
      throw new AppError("conflict", `There is already a definition named ${name}.`);
    }
    checkSaved(this.optionsFor(name), text);
    makePrivateFolder(this.folder);
    replacePrivateFile(resolveLinks(this.pathOf(name)), text);
  }

  remove(name: string): void {
    if (!this.list().some((type) => type.name === name)) {
      throw new AppError("not_found", `There is no definition "${clip(name, 80)}".`);
    }
    rmSync(this.pathOf(name));
    this.files.delete(name);
  }

  pathOf(name: string): string {
    return join(this.folder, `${name}.json`);
  }

  private isFile(name: string): boolean {
    return statIfPresent(this.pathOf(name))?.isFile() ?? false;
  }

  private optionsFor(name: string): UserFileOptions<Definition> {
    return {
      path: this.pathOf(name),
      errorCode: "bad_config",
      parse: (value, warn) => parse(definitionSchema, value, warnOfUnknownKeys(warn)),
    };
  }

  private load(name: string): AgentType {
    const path = this.pathOf(name);
    try {
      if (!NAME.test(name)) return { name, warning: `${path} is not used. ${NAME_RULE}` };
      if (!this.isFile(name)) return { name, warning: `${path} is not a file.` };
      const file = this.files.get(name) ?? new UserFile(this.optionsFor(name));
      this.files.set(name, file);
      return { name, definition: file.current(), warning: file.warnings()[0] };
    } catch (error) {
      return { name, warning: toAppError(error).message };
    }
  }
}
