// Reads a patch in either form that models write: a unified diff, or a "*** Begin Patch" envelope.
// A line that is not understood refuses the whole, so that no part is ever quietly left out.
import { clip, formatCount } from "../../protocol/text.ts";
import { countLines, withLineFeeds } from "../files/editable-text.ts";
import { ToolError } from "../tool.ts";

export interface Hunk {
  /** Each begins with a space, `-` or `+`. */
  lines: string[];
  /** Lines that come before it, such as its class and its function. */
  anchors: string[];
  /** Where it claims to begin, from 0. */
  index?: number;
  /** What follows its line numbers: a line that comes before them. */
  heading?: string;
  /** How many old lines and new ones it claims. Models miscount, so this only settles a doubt. */
  counts?: [number, number];
  isAtEnd?: boolean;
  /** Whether the new text ends in a line break, where the patch says. */
  endsInBreak?: boolean;
}

export interface FilePatch {
  op: "add" | "update" | "delete";
  path: string;
  to?: string;
  hunks: Hunk[];
}

const ENVELOPE_FILE = /^\*\*\* (Add|Update|Delete) File: *(\S.*)$/;
const OPERATIONS = { Add: "add", Delete: "delete" } as const;
const ENVELOPE = /^\s*\*\*\* Begin Patch *\n([^]*\n)\*\*\* End Patch\s*$/;
const PLAIN_HEADER = /^--- (a\/|\/dev\/null)/;
const RANGE = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/;
const SAYS_NOTHING =
  /^(diff |index |similarity index |rename from |(new|deleted) file mode 100644$|deleted file mode 100755$)/;
const NO_FILE = "/dev/null";
const MAX_FILES = 1000;
const MAX_LINES = 100_000;
/** Of all paths together. Each step that does not exist is looked up on its own. */
const MAX_PATH_STEPS = 10_000;

export function refuse(problem: string): never {
  throw new ToolError(`Nothing changed: ${problem}`);
}

function linesWithout({ lines }: Hunk, sign: "+" | "-"): string[] {
  return lines.filter((line) => !line.startsWith(sign)).map((line) => line.slice(1));
}

export const oldLines = (hunk: Hunk): string[] => linesWithout(hunk, "+");
export const newLines = (hunk: Hunk): string[] => linesWithout(hunk, "-");

function headerPath(line: string): string {
  const [path = ""] = line.slice("--- ".length).split("\t");
  if (path.startsWith('"')) refuse(`write the path ${path} as it is, without quotes or escapes.`);
  return path.trim();
}

function unifiedFile(before: string, after: string, isRenamed: boolean): FilePatch {
  const hasPrefixes = /^(a\/|\/dev\/null$)/.test(before) && /^(b\/|\/dev\/null$)/.test(after);
  const name = (path: string): string => (hasPrefixes ? path.slice("a/".length) : path);
  if (before === NO_FILE) return { op: "add", path: name(after), hunks: [] };
  if (after === NO_FILE) return { op: "delete", path: name(before), hunks: [] };
  if (!isRenamed && name(before) !== name(after)) {
    refuse(`the header names both ${before} and ${after}. To move a file, use "*** Move to:".`);
  }
  return { op: "update", path: name(before), to: isRenamed ? name(after) : undefined, hunks: [] };
}

class PatchReader {
  readonly files: FilePatch[] = [];
  private hunk: Hunk | undefined;
  /** A "diff" line whose file has yet to be named. */
  private announced: string | undefined;
  private isRenamed = false;
  /** Models drop the space of an empty context line, and also leave gaps between parts. */
  private blankCount = 0;

  constructor(private readonly lines: string[]) {}

  read(): FilePatch[] {
    const { lines } = this;
    for (let at = 0; at < lines.length; at++) {
      const [line = "", next = "", third = ""] = lines.slice(at, at + 3);
      const hasBody = third.startsWith("@@") || next === `+++ ${NO_FILE}`;
      const isHeader = line.startsWith("--- ") && next.startsWith("+++ ") && hasBody;
      if (isHeader && (PLAIN_HEADER.test(line) || !this.lacksOnePair())) {
        this.begin(unifiedFile(headerPath(line), headerPath(next), this.isRenamed));
        at++;
      } else if (!this.takeStructure(line) && !this.takeContent(line)) {
        refuse(`this line of the patch is not understood: ${clip(line, 120)}`);
      }
    }
    this.requireNamed();
    return this.files;
  }

  /** A hunk that ends by turning "-- a" into "++ b" looks like the next file's header. */
  private lacksOnePair(): boolean {
    const { hunk } = this;
    if (!hunk?.counts || this.announced !== undefined) return false;
    const [old, fresh] = hunk.counts;
    return oldLines(hunk).length === old - 1 && newLines(hunk).length === fresh - 1;
  }

  private begin(file: FilePatch): void {
    const name = file.to ?? file.path;
    const isAnnounced = [" ", " b/"].some((start) => this.announced?.endsWith(start + name));
    if (!isAnnounced) this.requireNamed();
    if (this.files.push(file) > MAX_FILES) refuse(`a patch may name ${MAX_FILES} files. Split it.`);
    this.hunk = this.announced = undefined;
    this.isRenamed = false;
    this.blankCount = 0;
  }

  private requireNamed(): void {
    if (this.announced === undefined) return;
    refuse(`"${clip(this.announced, 120)}" changes no line. Use directory_operate for that file.`);
  }

  private takeStructure(line: string): boolean {
    const file = this.files.at(-1);
    const [, verb, path] = ENVELOPE_FILE.exec(line) ?? [];
    if (path) {
      this.requireNamed();
      const op = verb === "Add" || verb === "Delete" ? OPERATIONS[verb] : "update";
      this.begin({ op, path: path.trim(), hunks: [] });
    } else if (line.startsWith("diff ")) {
      this.requireNamed();
      this.announced = line;
    } else if (line.startsWith("rename to ")) {
      this.isRenamed = true;
    } else if (file?.op === "update" && !file.to && /^\*\*\* Move to: *\S/.test(line)) {
      file.to = line.slice("*** Move to:".length).trim();
    } else if (this.hunk && line.trimEnd() === "*** End of File") {
      this.hunk.isAtEnd = true;
    } else if (file && line.startsWith("@@")) {
      this.beginHunk(file, line);
    } else {
      return this.announced !== undefined && SAYS_NOTHING.test(line);
    }
    return true;
  }

  private beginHunk(file: FilePatch, header: string): Hunk {
    const hunk: Hunk = this.hunk?.lines.length === 0 ? this.hunk : { lines: [], anchors: [] };
    if (hunk !== this.hunk) file.hunks.push(hunk);
    const [, start, count = "1", newCount = "1"] = RANGE.exec(header) ?? [];
    const words = header
      .replace(RANGE, "")
      .replace(/^[@.\s]+|@@\s*$/g, "")
      .trim();
    if (start) {
      hunk.index = Number(start) - (count === "0" ? 0 : 1);
      hunk.counts = [Number(count), Number(newCount)];
      hunk.heading = words;
    } else if (words) {
      hunk.anchors.push(words);
    }
    this.blankCount = 0;
    return (this.hunk = hunk);
  }

  private takeContent(line: string): boolean {
    const file = this.files.at(-1);
    if (line === "") return ++this.blankCount > 0;
    if (!file || this.announced !== undefined || !/^[ +\\-]/.test(line)) return false;
    const hunk = this.hunk ?? this.beginHunk(file, "@@");
    if (line.startsWith("\\")) {
      if (!line.startsWith("\\ No newline")) return false;
      hunk.isAtEnd = true;
      hunk.endsInBreak = hunk.lines.at(-1)?.startsWith("-");
      return true;
    }
    for (; this.blankCount > 0; this.blankCount--) hunk.lines.push(file.op === "add" ? "+" : " ");
    hunk.lines.push(line);
    return true;
  }
}

export function pathsIn(files: readonly FilePatch[]): string[] {
  return files.flatMap(({ path, to }) => (to === undefined ? [path] : [path, to]));
}

export function parsePatch(text: string): FilePatch[] {
  if (countLines(text) > MAX_LINES) {
    refuse(`a patch may have ${formatCount(MAX_LINES)} lines. Split it.`);
  }
  const unfenced = withLineFeeds(text).replace(/^\s*```\w*\n([^]*\n)```\s*$/, "$1");
  const [, body = unfenced] = ENVELOPE.exec(unfenced) ?? [];
  if (body.trimStart().startsWith("*** Begin Patch")) {
    refuse('the last line must be "*** End Patch".');
  }
  const files = new PatchReader(body.split("\n")).read();
  if (
    pathsIn(files)
      .join("/")
      .split(/[\\/]/, MAX_PATH_STEPS + 1).length > MAX_PATH_STEPS
  ) {
    refuse(`a patch's paths may have ${formatCount(MAX_PATH_STEPS)} steps in all. Split it.`);
  }
  return files.length > 0 ? files : refuse("the patch names no file.");
}
