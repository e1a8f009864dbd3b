// One loaded plugin, and the only door to its code. Whatever that throws costs a warning.
import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import { inspect } from "node:util";
import { warnOfUnknownKeys } from "../../config/user-file.ts";
import { TimeUp, withDeadline } from "../../platform/async.ts";
import { packageFile } from "../../platform/package.ts";
import { systemCode } from "../../protocol/errors.ts";
import { field, textAt } from "../../protocol/loose.ts";
import { isObject, parse } from "../../protocol/schema.ts";
import { clip, formatDuration, oneLine } from "../../protocol/text.ts";
import { pluginSchema, type Callback, type Parts } from "./shape.ts";

/** For loading, for a hook and for a slash command. A tool takes as long as it needs. */
const PATIENCE_MS = 10_000;
const MAX_CAUSE_LENGTH = 300;
const NEVER = new AbortController().signal;

/** Whose code began what is running now, even in a timer or a promise that nobody awaits. */
const running = new AsyncLocalStorage<Plugin>();

function onStrayError(error: unknown): void {
  const plugin = running.getStore();
  if (plugin) return plugin.warn("background", `threw in the background: ${causeOf(error)}`);
  if (process.listenerCount("uncaughtException") > 1) return;
  // It is not a plugin's, so it ends the process. Thrown again, it would be shown as coming from here.
  process.stderr.write(`${inspect(error)}\n`);
  process.exit(1);
}

/** A plugin may throw anything, even what cannot be made a string. */
export function wordsOf(thrown: unknown): string {
  return textAt(thrown) ?? textAt(thrown, "message") ?? inspect(thrown);
}

export function causeOf(error: unknown): string {
  if (error instanceof TimeUp) return `it took more than ${formatDuration(PATIENCE_MS)}`;
  return clip(oneLine(wordsOf(error)), MAX_CAUSE_LENGTH).replace(/\.$/, "");
}

export class Plugin {
  /** Undefined while it has not been loaded, or could not be. */
  parts: Parts | undefined;
  /** It imports what is not there, which installing that would put right. */
  lacksImport = false;
  /** By what each is about, so that a fault which repeats is one warning. */
  private readonly faults = new Map<string, string>();

  constructor(
    readonly name: string,
    readonly file?: string,
  ) {}

  get warnings(): string[] {
    return [...this.faults.values()];
  }

  warn(topic: string, predicate: string): void {
    if (!this.faults.has(topic)) this.faults.set(topic, this.sentence(predicate));
  }

  sentence(predicate: string): string {
    return `The plugin ${this.name} ${predicate}${/[.?]$/.test(predicate) ? "" : "."}`;
  }

  async load(version: string): Promise<void> {
    if (!process.listeners("uncaughtException").includes(onStrayError)) {
      process.on("uncaughtException", onStrayError);
    }
    try {
      const given = await this.callInTime(() => this.readExport(version), NEVER);
      if (!isObject(given)) throw new Error("its default export must be an object");
      const onUnknown = (message: string): void => this.warn(message, `is loaded, but ${message}`);
      this.parts = parse(pluginSchema, given, warnOfUnknownKeys(onUnknown));
    } catch (error) {
      this.lacksImport = systemCode(error) === "ERR_MODULE_NOT_FOUND";
      this.faults.clear();
      this.warn("load", `could not be loaded: ${causeOf(error)}`);
    }
  }

  async call(code: () => unknown): Promise<unknown> {
    return running.run(this, code);
  }

  callInTime(code: () => unknown, signal = NEVER): Promise<unknown> {
    return withDeadline(PATIENCE_MS, signal, () => this.call(code));
  }

  private async readExport(version: string): Promise<unknown> {
    const importer = packageFile("scripts/import-module.js");
    const importModule = createRequire(importer)(importer) as Callback;
    const exported = field(await importModule(this.file, version), "default");
    // A module that was compiled to CommonJS has it one level down.
    const given = field(exported, "default") ?? exported;
    return typeof given === "function" ? (given as Callback)() : given;
  }
}
