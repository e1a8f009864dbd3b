// One project's memory on the server, and the tabs that show it.
import { messageOf } from "../../src/protocol/errors.ts";
import { memoryViewSchema, type MemoryView } from "../../src/protocol/memory.ts";
import { el, showText } from "../dom.ts";
import { call, withQuery, type Query } from "../server/api.ts";

export class MemoryDesk {
  readonly problem = el("p", { class: "callout error", role: "alert", hidden: "" });
  readonly viewers: ((view: MemoryView) => void)[] = [];

  constructor(private readonly place: Query) {}

  async load(): Promise<void> {
    this.show(await call("GET", withQuery("memory", this.place), memoryViewSchema));
  }

  async change(path: string, body: object): Promise<void> {
    this.show(await call("POST", `memory${path}`, memoryViewSchema, { ...this.place, ...body }));
  }

  /** After a failure the list may be out of date, so it is read again. */
  attempt(action: Promise<unknown>): void {
    action.catch(async (error: unknown) => {
      await this.load().catch(() => {});
      showText(this.problem, messageOf(error));
    });
  }

  private show(view: MemoryView): void {
    showText(this.problem, view.warnings.join("\n"));
    for (const viewer of this.viewers) viewer(view);
  }
}
