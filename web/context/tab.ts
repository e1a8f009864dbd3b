// The context inspector: what the model is sent, token by token.
import type { ContextReport } from "../../src/protocol/context.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { formatCost } from "../../src/protocol/text.ts";
import { button, el, showText, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { singleFlight } from "../server/single-flight.ts";
import { currentSession, isBusy, type PageState } from "../state/page-state.ts";
import { compress, showRequest } from "./actions.ts";
import { breakdown, figures } from "./breakdown.ts";
import { cacheHits } from "./cache.ts";
import { itemList } from "./item-list.ts";

/** A quick run changes the context far more often than anyone can read it. */
const REFRESH_PAUSE_MS = 200;

interface Loaded {
  sessionId: string;
  report?: ContextReport;
  problem?: string;
}

function totals({ usage, delegated }: ContextReport): HTMLElement[] {
  const list = figures([
    [["Sent"], usage.input],
    [["Of those, from the cache"], usage.cachedInput],
    [["Received"], usage.output],
    [["Delegated"], delegated.input + delegated.output],
  ]);
  if (usage.cost !== undefined) {
    list.append(el("dt", {}, "Cost"), el("dd", {}, formatCost(usage.cost)));
  }
  return [el("h3", {}, "Tokens in this session"), list];
}

export function contextTab(page: Page): Component<PageState> {
  let loaded: Loaded | undefined;
  let query = "";
  const load = singleFlight(async () => {
    const { sessionId } = page.state;
    if (sessionId === undefined) return;
    loaded = await api.context(sessionId, query).then(
      (report) => ({ sessionId, report }),
      (error: unknown) => ({ sessionId, problem: messageOf(error) }),
    );
    page.change();
    await new Promise((resolve) => setTimeout(resolve, REFRESH_PAUSE_MS));
  });
  const items = itemList(page, (text) => {
    query = text;
    void load();
  });
  const cache = cacheHits();
  const [overview, sums] = [el("div"), el("section")];
  const compact = button("Compact now", () => compress(page));
  const actions = el(
    "div",
    { class: "actions" },
    compact,
    button("Show the last request", () => showRequest(page)),
  );
  const content = el(
    "div",
    { class: "inspector" },
    el("section", {}, overview, actions),
    items.element,
    cache.element,
    sums,
  );
  const problem = el("p", { class: "blank" });
  const skeleton = el("div", { class: "skeleton" }, el("div"), el("div"));

  const refresh = whenChanged((isOpen: boolean, ..._causes: unknown[]) => isOpen && void load());
  const draw = whenChanged((report: ContextReport) => {
    overview.replaceChildren(...breakdown(page, report));
    sums.replaceChildren(...totals(report));
    items.update(report);
    cache.update(report.requests);
  });
  function update(state: PageState): void {
    const { panel, sessionId, transcript, connectionProblem } = state;
    const shown = loaded?.sessionId === sessionId ? loaded : undefined;
    refresh(
      panel !== undefined,
      sessionId,
      transcript.stored,
      currentSession(state)?.modelKey,
      connectionProblem,
    );
    if (!panel) return;
    showText(problem, shown?.problem);
    skeleton.hidden = shown !== undefined;
    content.hidden = !shown?.report;
    compact.disabled = isBusy(state);
    if (shown?.report) draw(shown.report);
  }
  return {
    element: el("div", { class: "panel-body", tabindex: "0" }, problem, skeleton, content),
    update,
  };
}
