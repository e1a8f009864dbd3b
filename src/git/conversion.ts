// Turns a working file into what git would store for it. git itself would run filters to do that.
import type { Version } from "../platform/git-patch.ts";
import { asFields, fieldsOf, type Repository } from "./repository.ts";

/** Only those that are specified. */
export type Attributes = Partial<Record<string, string>>;

const REWRITING = ["filter", "ident", "working-tree-encoding"];
const LINE_ENDING = ["text", "crlf", "eol"];
/** Backspace, tab, line feed, form feed, return and escape. */
const TEXT_CONTROLS = new Set([8, 9, 10, 12, 13, 27]);
const END_OF_FILE = 26;
const DELETE = 127;
const PRINTABLE_PER_CONTROL = 128;

export async function attributesOf(
  repository: Repository,
  names: readonly string[],
): Promise<Map<string, Attributes>> {
  const args = ["check-attr", "-z", "--stdin", ...REWRITING, ...LINE_ENDING];
  const fields = fieldsOf(await repository.run(args, { input: asFields(names) }));
  const found = new Map<string, Attributes>();
  for (let start = 0; start < fields.length; start += 3) {
    const [name = "", key = "", value] = fields.slice(start, start + 3);
    if (value !== "unspecified") found.set(name, { ...found.get(name), [key]: value });
  }
  return found;
}

export function isRewritten(attributes: Attributes): boolean {
  return REWRITING.some((key) => (attributes[key] ?? "unset") !== "unset");
}

/** The guess that git makes for `text=auto`. */
function isTextWithCrlf(bytes: Buffer): boolean {
  if (!bytes.includes("\r\n") || bytes.includes(0)) return false;
  if (/\r(?!\n)/.test(bytes.toString("latin1"))) return false;
  let [printable, controls] = [0, bytes.at(-1) === END_OF_FILE ? -1 : 0];
  for (const byte of bytes) {
    if (byte === DELETE || (byte < 32 && !TEXT_CONTROLS.has(byte))) controls++;
    else if (byte !== 10 && byte !== 13) printable++;
  }
  return Math.floor(printable / PRINTABLE_PER_CONTROL) >= controls;
}

export class Conversion {
  constructor(
    private readonly repository: Repository,
    private readonly attributes: Attributes,
    private readonly staged: Version | undefined,
  ) {}

  of(file: Version): Version {
    if (file.mode === "120000") return file;
    const text = (): string => file.bytes.toString("latin1").replaceAll("\r\n", "\n");
    const bytes = this.dropsReturns(file.bytes) ? Buffer.from(text(), "latin1") : file.bytes;
    return { bytes, mode: this.modeOf(file) };
  }

  /** Where the disk cannot hold a link or a mode, the index's counts. */
  private modeOf({ mode }: Version): Version["mode"] {
    const { repository, staged } = this;
    if (staged?.mode === "120000" && !repository.isSet("core.symlinks", true)) return staged.mode;
    if (repository.isSet("core.filemode", true)) return mode;
    return staged?.mode === "100755" ? staged.mode : "100644";
  }

  private dropsReturns(bytes: Buffer): boolean {
    const { crlf, text = crlf, eol } = this.attributes;
    if (text === "unset") return false;
    const hasEol = eol === "lf" || eol === "crlf";
    if (text === "set" || text === "input" || (hasEol && text !== "auto")) return true;
    if (text !== "auto" && !this.repository.isSet("core.autocrlf")) return false;
    // A guess never changes the endings of a file that was added with CRLF.
    return isTextWithCrlf(bytes) && !(this.staged && isTextWithCrlf(this.staged.bytes));
  }
}
