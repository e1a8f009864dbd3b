// What the new-session screen opens on while the only model is a shipped one that nothing serves.
import type { Connection } from "../../src/protocol/setup.ts";
import { focusComposer } from "../composer/focus.ts";
import { el } from "../dom.ts";
import type { Page } from "../page.ts";
import { currentChoices, type PageState } from "../state/page-state.ts";
import { connectedLine, useConnection } from "./connected.ts";
import type { FirstRun } from "./first-run.ts";
import { SetupView } from "./setup-view.ts";

export function firstRunScreen(page: Page): FirstRun {
  let setup: SetupView | undefined;
  let connection: Connection | undefined;
  const screen = el("div", { hidden: "" });
  const outcome = el("div");

  async function onConnected(made: Connection): Promise<void> {
    await useConnection(page, made);
    connection = made;
    outcome.replaceChildren(connectedLine(page, made));
    focusComposer(page);
  }

  function begin(): SetupView {
    const view = new SetupView(onConnected, { isFirst: true });
    void view.watch(({ isNeeded }) => {
      if (!isNeeded) view.close();
      else if (screen.hidden) screen.replaceChildren(el("h2", {}, "Connect a model"), view.element);
      screen.hidden = !isNeeded;
      page.change();
    });
    return view;
  }

  function update(state: PageState): void {
    const isOnStart = state.sessionId === undefined;
    if (isOnStart && state.models?.isShipped) {
      setup ??= begin();
    } else if (setup) {
      setup.close();
      setup = undefined;
      screen.hidden = true;
      screen.replaceChildren();
    }
    if (!isOnStart || currentChoices(state).modelKey !== connection?.modelKey) {
      outcome.replaceChildren();
    }
  }
  return { element: el("div", {}, screen, outcome), update, isOpen: () => !screen.hidden };
}
