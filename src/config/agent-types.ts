// The definitions of sub-agents: one file each, which the user edits. Plugins and `remoteAgents` add more.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, replacePrivateFile } from "../platform/atomic-file.ts";
import { childOf, isFile, isReservedName, resolveLinks, unlessMissing } from "../platform/paths.ts";
import { readableText } from "../platform/text-encoding.ts";
import { limitFields, type TypeSource } from "../protocol/agents.ts";
import { AppError, messageOf, toAppError } from "../protocol/errors.ts";
import { array, boolean, integer, nonBlank, number, object, optional } from "../protocol/schema.ts";
import { parse, refine, string, withDefault, type Infer } from "../protocol/schema.ts";
import { clip } from "../protocol/text.ts";
import { STARTERS, USUAL_AGENT_TYPE } from "./agent-starters.ts";
import type { PeerSettings } from "./peers.ts";
import { checkSaved, UserFile, warnOfUnknownKeys } from "./user-file.ts";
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
  source: TypeSource;
  /** Undefined while it cannot be used. */
  definition?: Definition;
  warning?: string;
  /** The other agent that does the work. */
  peer?: PeerSettings;
}

type Remotes = Readonly<Record<string, PeerSettings>>;

const NAME = /^[a-z\d][\w-]{0,39}$/i;
/** Once this is there, a starter that the user deletes stays away. */
const STARTERS_MARK = ".starters-1";
const NAME_RULE = "A name is up to 40 letters, digits, dashes and underscores.";

function remoteType(name: string, peer: PeerSettings, isTaken: boolean): AgentType {
  const unused = (why: string): AgentType => {
    return { name, source: "remote", warning: `The remote agent ${clip(name, 80)} ${why}` };
  };
  if (!NAME.test(name)) return unused(`is not used. ${NAME_RULE}`);
  if (isTaken) return unused("is not used, because a definition has its name.");
  if ("problem" in peer) return unused(`is not used: ${peer.problem}.`);
  if (peer.disabled) return unused("is turned off.");
  const description = peer.description?.trim() || "another agent, with its own tools";
  return { name, source: "remote", definition: { description, prompt: "" }, peer };
}

export class AgentTypes {
  /** The tools of plugins, which a definition may name too. */
  lentTools: Pick<ReadonlySet<string>, "has"> = new Set();
  private readonly files = new Map<string, UserFile<Definition>>();
  private readonly lent = new Map<string, Definition>();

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

  /** Adds a plugin's definitions, each the JSON that a file would hold. Gives warnings. */
  lend(definitions: Readonly<Record<string, unknown>>): string[] {
    const warnings: string[] = [];
    for (const [name, value] of Object.entries(definitions)) {
      const warn = (problem: string): void =>
        void warnings.push(`Agent type ${clip(name, 80)}: ${problem}`);
      if (!NAME.test(name)) warn(`not used. ${NAME_RULE}`);
      else if (this.lent.has(name)) warn("not used, because another plugin has its name.");
      else this.borrow(name, value, warn);
    }
    return warnings;
  }

  takeBack(): void {
    this.lent.clear();
  }

  /** A name goes to the user's file first, then to a remote agent, and last to a plugin. */
  list(remotes: Remotes = {}): AgentType[] {
    const names = this.fileNames();
    const isTaken = (name: string): boolean => names.includes(name) || name === USUAL_AGENT_TYPE;
    const lent = [...this.lent].filter(([name]) => !isTaken(name) && !Object.hasOwn(remotes, name));
    return [
      ...names.map((name): AgentType => ({ ...this.load(name), name, source: "file" })),
      ...Object.entries(remotes).map(([name, peer]) => remoteType(name, peer, isTaken(name))),
      ...lent.map(([name, definition]): AgentType => ({ name, source: "plugin", definition })),
    ];
  }

  /** The usual type works even when its file has been deleted. */
  find(name: string, remotes?: Remotes): AgentType | undefined {
    const listed = this.list(remotes).find((type) => type.name === name);
    if (listed?.source === "file" || name !== USUAL_AGENT_TYPE) return listed;
    return { name, source: "file", definition: parse(definitionSchema, STARTERS[name]) };
  }

  /** Empty for what cannot be read, of which the type's warning tells. */
  textOf(name: string): string {
    const path = this.pathOf(name);
    try {
      return isFile(path) ? readableText(readFileSync(path)) : "";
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
    if (!this.fileNames().includes(name)) {
      throw new AppError("not_found", `There is no definition "${clip(name, 80)}".`);
    }
    rmSync(this.pathOf(name));
    this.files.delete(name);
  }

  pathOf(name: string): string {
    return childOf(this.folder, `${name}.json`);
  }

  private fileNames(): string[] {
    const files = unlessMissing(() => readdirSync(this.folder)) ?? [];
    return files
      .filter((file) => /^[^.].*\.json$/.test(file))
      .map((file) => file.slice(0, -5))
      .sort();
  }

  private borrow(name: string, value: unknown, warn: (problem: string) => void): void {
    try {
      this.lent.set(name, parse(definitionSchema, value, warnOfUnknownKeys(warn)));
    } catch (error) {
      return warn(`not used, because ${messageOf(error)}.`);
    }
    if (this.find(name)?.source === "file") warn("your own definition is used in its place.");
  }

  private optionsFor(name: string): UserFileOptions<Definition> {
    return {
      path: this.pathOf(name),
      errorCode: "bad_config",
      parse: (value, warn) => parse(definitionSchema, value, warnOfUnknownKeys(warn)),
    };
  }

  private load(name: string): Pick<AgentType, "definition" | "warning"> {
    const path = this.pathOf(name);
    try {
      if (!NAME.test(name)) return { warning: `${path} is not used. ${NAME_RULE}` };
      if (!isFile(path)) return { warning: `${path} is not a file.` };
      const file = this.files.get(name) ?? new UserFile(this.optionsFor(name));
      this.files.set(name, file);
      return { definition: file.current(), warning: file.warnings()[0] };
    } catch (error) {
      return { warning: toAppError(error).message };
    }
  }
}
