// One settings file, edited as text.
import { messageOf } from "../../src/protocol/errors.ts";
import { JsoncError, parseJsonc } from "../../src/protocol/jsonc.ts";
import { button, el, setText } from "../dom.ts";
import type { Page } from "../page.ts";
import { ApiError, type Saved } from "../server/api.ts";
import { ask } from "../widgets/dialog.ts";
import { JsonEditor } from "./editor.ts";

const BYTE_ORDER_MARK = "\ufeff";

/** A text area holds neither a byte order mark nor CRLF. */
const asEdited = (text: string): string => text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");

function inFormOf(original: string, edited: string): string {
  if (edited === asEdited(original)) return original;
  const mark = original.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  return mark + (original.includes("\r\n") ? edited.replaceAll("\n", "\r\n") : edited);
}

function describeSave({ applied, needsRestart = [], warnings = [], warning }: Saved): string {
  const sentences = [
    applied ? "Saved." : "Saved, and in use now.",
    applied?.length ? `Applied now: ${applied.join(", ")}.` : "",
    needsRestart.length > 0 ? `Needs a restart: ${needsRestart.join(", ")}.` : "",
    ...warnings,
    warning ?? "",
  ];
  return sentences.filter((sentence) => sentence !== "").join(" ");
}

export function askToDiscard(onConfirm: () => unknown): void {
  const content = [el("p", {}, "You have changed the text and not saved it.")];
  ask({
    heading: "Discard your changes?",
    content,
    confirmLabel: "Discard",
    isDangerous: true,
    onConfirm,
  });
}

export interface FileSource {
  read(): Promise<{ path: string; text: string }>;
  save(text: string): Promise<Saved>;
}

export class FileTab {
  readonly element: HTMLElement;
  private readonly editor: JsonEditor;
  private readonly path = el("code", { class: "title meta" });
  private readonly status = el("p", { role: "status" });
  /** Undefined until the file has been read. */
  private original: string | undefined;

  constructor(
    private readonly page: Page,
    name: string,
    private readonly file: FileSource,
  ) {
    this.editor = new JsonEditor(name);
    this.editor.input.readOnly = true;
    this.editor.input.addEventListener("input", () => this.check());
    const reload = button("Reload", () =>
      this.isChanged ? askToDiscard(() => this.load()) : void this.load(),
    );
    const save = button("Save", () => void this.save(), { class: "primary", title: "Ctrl+S" });
    this.element = el(
      "div",
      { class: "file-tab" },
      this.path,
      this.editor.element,
      el("div", { class: "actions" }, this.status, reload, save),
    );
  }

  get isChanged(): boolean {
    return this.original !== undefined && this.editor.input.value !== asEdited(this.original);
  }

  async load(): Promise<void> {
    try {
      const { path, text } = await this.file.read();
      this.original = text;
      this.editor.input.value = asEdited(text);
      this.editor.input.readOnly = false;
      setText(this.path, path);
      this.check();
    } catch (error) {
      this.report(messageOf(error), true);
    }
  }

  async save(): Promise<void> {
    if (this.original === undefined) return;
    const text = inFormOf(this.original, this.editor.input.value);
    try {
      const { text: onDisk } = await this.file.read();
      if (onDisk !== this.original && onDisk !== text) return this.askToOverwrite(onDisk);
      const saved = await this.file.save(text);
      this.original = text;
      this.report(describeSave(saved), false);
      void this.page.poller.refresh();
    } catch (error) {
      const line = error instanceof ApiError ? error.line : undefined;
      this.report(`Not saved. ${messageOf(error).replace(/^.*?, line /, "Line ")}`, true, line);
      if (line) this.editor.goTo(line);
    }
  }

  private askToOverwrite(onDisk: string): void {
    const content = [el("p", {}, "Another program has changed this file since it was read here.")];
    const onConfirm = (): Promise<void> => {
      this.original = onDisk;
      return this.save();
    };
    ask({
      heading: "Overwrite the file?",
      content,
      confirmLabel: "Overwrite",
      isDangerous: true,
      onConfirm,
    });
  }

  /** Syntax is checked at each key. What the values mean is checked by the server, at a save. */
  private check(): void {
    try {
      parseJsonc(this.editor.input.value);
      this.report(this.isChanged ? "Not saved yet." : "", false);
    } catch (error) {
      if (!(error instanceof JsoncError)) throw error;
      this.report(`Line ${error.line}: ${error.message}`, true, error.line);
    }
  }

  report(text: string, isError: boolean, line?: number): void {
    setText(this.status, text);
    this.status.className = isError ? "ink-danger" : "";
    this.editor.draw(line);
  }
}
