// A tab that shows a list from the server, and whose switches edit the config.
import { messageOf } from "../../src/protocol/errors.ts";
import { el, showText } from "../dom.ts";
import type { FileTab } from "./file-tab.ts";

const UNSAVED = "Save or reload the Server tab first, since this changes the same file.";

export class ListTab<List> {
  readonly element: HTMLElement;
  isInView = false;
  private readonly problem = el("p", { class: "callout error", role: "alert", hidden: "" });

  constructor(
    private readonly config: FileTab,
    private readonly source: { read(): Promise<List>; show(list: List): void },
    about: string,
    ...content: HTMLElement[]
  ) {
    const words = el("p", { class: "meta" }, about);
    this.element = el("div", { class: "list-tab" }, words, this.problem, ...content);
    // Another tab may have changed the config since this one was last in view.
    new IntersectionObserver((entries) => {
      this.isInView = entries.at(-1)?.isIntersecting ?? false;
      if (this.isInView) void this.load();
    }).observe(this.element);
  }

  load(): Promise<void> {
    return this.source.read().then((list) => this.source.show(list), this.report);
  }

  /** For what edits the config. Gives whether it worked. */
  async change(action: () => Promise<unknown>): Promise<boolean> {
    showText(this.problem, this.config.isChanged && UNSAVED);
    if (!this.config.isChanged) await action().then(() => this.config.load(), this.report);
    await this.load();
    return this.problem.hidden === true;
  }

  readonly report = (error: unknown): void => showText(this.problem, messageOf(error));
}
