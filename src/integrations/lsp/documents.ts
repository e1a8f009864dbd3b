// The texts that a server has been given. They have plain line feeds, and no BOM.
import { readFileSync } from "node:fs";
import { fingerprint, statIfPresent } from "../../platform/paths.ts";
import { isBinary } from "../../platform/text-encoding.ts";
import { EditableText } from "../../tools/files/editable-text.ts";
import type { Connection } from "./connection.ts";
import { languageIdOf } from "./languages.ts";
import { uriOf } from "./shapes.ts";

export interface Document {
  readonly file: string;
  readonly uri: string;
  text: string;
  version: number;
  /** How many texts of it the server has been sent. */
  textCount: number;
  /** The file's fingerprint, while it is known to hold `text`. */
  onDisk?: string;
}

const MAX_DOCUMENT_BYTES = 2_000_000;
const MAX_OPEN = 30;

/** Undefined for what no server or checker should be given. */
export function textOf(bytes: Buffer | undefined): string | undefined {
  if (!bytes || bytes.length > MAX_DOCUMENT_BYTES || isBinary(bytes)) return undefined;
  return new EditableText(bytes).text;
}

export function readText(file: string): string | undefined {
  try {
    const stats = statIfPresent(file);
    const isFit = stats?.isFile() && stats.size <= MAX_DOCUMENT_BYTES;
    return isFit ? textOf(readFileSync(file)) : undefined;
  } catch {
    return undefined;
  }
}

export class Documents {
  /** Grows with all that the server is told. Versions come from it, so none is ever used twice. */
  revision = 0;
  /** The most recently used comes last. */
  private readonly open = new Map<string, Document>();

  constructor(private readonly connection: Connection) {}

  get(file: string): Document | undefined {
    return this.open.get(file);
  }

  all(): Document[] {
    return [...this.open.values()];
  }

  set(file: string, text: string): Document {
    const document = this.open.get(file) ?? this.add(file, text);
    this.change(document, text);
    this.open.delete(file);
    this.open.set(file, document);
    return document;
  }

  /** Some servers look at other files again only after this. */
  announceSaved({ uri, text }: Document): void {
    const save = this.connection.capability("textDocumentSync", "save");
    const wantsText = this.connection.capability("textDocumentSync", "save", "includeText");
    const params = { textDocument: { uri }, text: wantsText ? text : undefined };
    if (save) this.connection.notify("textDocument/didSave", params);
  }

  close(file: string): void {
    if (!this.open.delete(file)) return;
    this.revision++;
    this.connection.notify("textDocument/didClose", { textDocument: { uri: uriOf(file) } });
  }

  closeOldest(): void {
    for (const { file } of this.all().slice(0, -MAX_OPEN)) this.close(file);
  }

  /** Takes in what commands, undo and the user have done to the open files. */
  reread(except: ReadonlySet<string>): void {
    for (const document of this.all().filter(({ file }) => !except.has(file))) {
      const onDisk = fingerprint(statIfPresent(document.file));
      if (onDisk === document.onDisk) continue;
      const text = readText(document.file);
      if (text === undefined) this.close(document.file);
      else this.change(document, text);
      document.onDisk = onDisk;
    }
  }

  private add(file: string, text: string): Document {
    const content = { uri: uriOf(file), text, version: ++this.revision };
    const textDocument = { ...content, languageId: languageIdOf(file) };
    this.connection.notify("textDocument/didOpen", { textDocument });
    return { file, ...content, textCount: 1 };
  }

  private change(document: Document, text: string): void {
    if (document.text === text) return;
    document.text = text;
    document.version = ++this.revision;
    document.textCount++;
    document.onDisk = undefined;
    this.connection.notify("textDocument/didChange", {
      textDocument: { uri: document.uri, version: document.version },
      contentChanges: [{ text }],
    });
  }
}
