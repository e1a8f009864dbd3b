// Stands in for the Artifacts tab, which most visits never open, until it has been fetched.
import { el, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import type { PageState } from "../state/page-state.ts";

const FAILED = "This tab could not be fetched. Reload the page.";

export function lazyArtifactsTab(page: Page): Component<PageState> {
  const body = el("div", { class: "panel-body", tabindex: "0" });
  const element = el("div", { class: "artifacts-tab" }, body);
  let tab: Pick<Component<PageState>, "update"> | undefined;
  let isAsked = false;

  async function load(): Promise<void> {
    tab = (await import("./tab.ts")).artifactsTab(page, body);
    page.change();
  }

  function update(state: PageState): void {
    tab?.update(state);
    // A browser never tries a failed import again, so none is tried while the server is away.
    if (isAsked || !state.panel || state.connectionProblem) return;
    isAsked = true;
    load().catch(() => body.append(el("p", { class: "blank" }, FAILED)));
  }
  return { element, update };
}
