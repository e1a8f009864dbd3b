// A JSON file that the user edits: read as saved, followed as it changes, never left unusable.
import { readFileSync } from "node:fs";
import { replacePrivateFile } from "../platform/atomic-file.ts";
import { JsoncError, lineAt, lineOfPath, parseJsonc } from "../protocol/jsonc.ts";
import { fingerprint, resolveLinks, statIfPresent } from "../platform/paths.ts";
import { decodeSaved, readable, readableText } from "../platform/text-encoding.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { formatPath, SchemaError, type ParseOptions } from "../protocol/schema.ts";
import { didYouMean } from "../protocol/text.ts";

export interface UserFileOptions<Value> {
  path: string;
  errorCode: "bad_config" | "bad_models";
  parse(value: unknown, warn: (message: string) => void): Value;
}

interface Parsed<Value> {
  value: Value;
  warnings: string[];
}

const MAX_TEXT_LENGTH = 1_000_000;

export function warnOfUnknownKeys(warn: (message: string) => void): ParseOptions {
  return {
    onUnknownKey(path, knownKeys) {
      const guess = didYouMean(String(path.at(-1)), knownKeys);
      warn(`the key ${formatPath(path)} is unknown and has no effect${guess || "."}`);
    },
  };
}

/** Throws, with the path, the line and the cause, for a text that is not valid. */
export function checkSaved<Value>(options: UserFileOptions<Value>, text: string): Parsed<Value> {
  const { path, errorCode } = options;
  if (text.length > MAX_TEXT_LENGTH) throw new AppError(errorCode, `${path} is over 1 MB.`);
  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(`${path}: ${message}`);
  try {
    return { value: options.parse(parseJsonc(text), warn), warnings };
  } catch (error) {
    if (!(error instanceof JsoncError || error instanceof SchemaError)) throw error;
    const line = error instanceof JsoncError ? error.line : lineOfPath(text, error.path);
    const cause = error.message.endsWith("?") ? error.message : `${error.message}.`;
    throw new AppError(errorCode, `${path}, line ${line}: ${cause}`, { line });
  }
}

/** Which older encoding a file is in cannot be known, and a guess could name the wrong folder. */
function readSaved<Value>(options: UserFileOptions<Value>): Parsed<Value> {
  const decoded = decodeSaved(readFileSync(options.path));
  const text = readable(decoded);
  const { value, warnings } = checkSaved(options, text);
  if (decoded.encoding !== "legacy") return { value, warnings };
  const place = `${options.path}, line ${lineAt(text, text.indexOf("\ufffd"))}`;
  const misread = `${place}: a character cannot be read. Save the file as UTF-8.`;
  return { value, warnings: [misread, ...warnings] };
}

export class UserFile<Value> {
  readonly path: string;
  private good: Parsed<Value>;
  private seen: string;
  private problem: string | undefined;
  private wasJustChecked = false;

  /** Throws when the file is broken, as there is no good copy yet. */
  constructor(private readonly options: UserFileOptions<Value>) {
    this.path = options.path;
    this.seen = fingerprint(statIfPresent(this.path));
    this.good = readSaved(this.options);
  }

  /** The file's value, or the last good one while the file is broken. */
  current(): Value {
    try {
      const now = fingerprint(statIfPresent(this.path));
      if (now === this.seen) return this.good.value;
      this.seen = now;
      this.good = readSaved(this.options);
      this.problem = undefined;
    } catch (error) {
      this.problem = `${toAppError(error).message} The last good copy is still in use.`;
    }
    return this.good.value;
  }

  /** For what a round asks several times: one look at the disk holds until the event loop moves on. */
  recent(): Value {
    if (this.wasJustChecked) return this.good.value;
    this.wasJustChecked = true;
    process.nextTick(() => (this.wasJustChecked = false));
    return this.current();
  }

  warnings(): string[] {
    this.current();
    return this.problem === undefined ? this.good.warnings : [this.problem];
  }

  /** The text as saved, with its UTF-8 mark if it has one, so that saving it changes no byte. */
  text(): string {
    const bytes = readFileSync(this.path);
    const hasMark = bytes.toString("utf8", 0, 3) === "\ufeff";
    return (hasMark ? "\ufeff" : "") + readableText(bytes);
  }

  /** The text, where changing a part of it would lose nothing of the rest. */
  editableText(): string {
    const { errorCode } = this.options;
    this.current();
    if (this.problem) throw new AppError(errorCode, `Nothing was saved. ${this.problem}`);
    const text = this.text();
    if (!text.includes("\ufffd")) return text;
    const message = `Nothing was saved, because ${this.path} is not UTF-8. Save it as UTF-8 first.`;
    throw new AppError(errorCode, message);
  }

  /** Stores the text byte for byte, if it is valid. */
  save(text: string): void {
    checkSaved(this.options, text);
    replacePrivateFile(resolveLinks(this.path), text);
    this.wasJustChecked = false;
  }
}
