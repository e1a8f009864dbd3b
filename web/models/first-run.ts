// Stands in for the first run's screen, which is fetched only while the sole model is the shipped one.
import { el, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import type { PageState } from "../state/page-state.ts";
import { fetched } from "../shell/screens.ts";

export type FirstRun = Component<PageState> & { isOpen(): boolean };

export function firstRun(page: Page): FirstRun {
  const element = el("div");
  let screen: FirstRun | undefined;
  let isAsked = false;

  const show = fetched(async () => {
    const { firstRunScreen } = await import("./first-run-screen.ts");
    return () => {
      screen = firstRunScreen(page);
      element.append(screen.element);
      page.change();
    };
  });

  function update(state: PageState): void {
    screen?.update(state);
    if (isAsked || !state.models?.isShipped || state.connectionProblem) return;
    isAsked = true;
    show(page);
  }
  return { element, update, isOpen: () => screen?.isOpen() ?? false };
}
