// The right-hand panel: its frame, and the tab that is shown in it.
import type { ArtifactPlace } from "../../src/protocol/artifacts.ts";
import { boardTab } from "../agents/board.ts";
import { lazyArtifactsTab } from "../artifacts/lazy-tab.ts";
import { changesTab } from "../changes/tab.ts";
import { fittingWidth, resizer } from "./resizer.ts";
import { PANEL_OVERLAYS } from "../composer/focus.ts";
import { contextTab } from "../context/tab.ts";
import { button, el, iconButton, setText, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { processesTab } from "../processes/tab.ts";
import { artifactCount, panelTab, type PageState, type PanelTab } from "../state/page-state.ts";

const TAB_NAMES: Record<PanelTab, string> = {
  changes: "Changes",
  context: "Context",
  processes: "Processes",
  board: "Board",
  artifacts: "Artifacts",
};

/** Each is built when it is first shown. */
const TAB_MAKERS: Record<PanelTab, (page: Page) => Component<PageState>> = {
  changes: changesTab,
  context: contextTab,
  processes: processesTab,
  board: boardTab,
  artifacts: lazyArtifactsTab,
};

export function closePanel(page: Page): void {
  const hadFocus = document.activeElement?.closest("aside");
  page.change({ panel: undefined });
  page.drawNow();
  if (hadFocus) document.querySelector<HTMLElement>("#changes-toggle")?.focus();
}

export function openPanel(page: Page, tab: PanelTab): void {
  page.change({ panel: { scope: page.state.panel?.scope ?? "latest", tab } });
}

export function showArtifact(page: Page, artifact: ArtifactPlace | undefined): void {
  page.change({
    panel: { scope: page.state.panel?.scope ?? "latest", tab: "artifacts", artifact },
  });
}

function isOnOffer(tab: PanelTab, state: PageState): boolean {
  if (tab === "board") return Boolean(state.team?.agents.length);
  return tab !== "artifacts" || artifactCount(state) > 0;
}

export function togglePanel(page: Page, tab: PanelTab): void {
  if (panelTab(page.state) === tab) closePanel(page);
  else openPanel(page, tab);
}

export function tabButtons(page: Page): {
  elements: HTMLElement[];
  update(state: PageState): void;
} {
  const tabs = (["changes", "context", "processes", "board", "artifacts"] as const).map((tab) => ({
    tab,
    element: button(TAB_NAMES[tab], () => openPanel(page, tab)),
  }));
  return {
    elements: tabs.map(({ element }) => element),
    update(state) {
      for (const { tab, element } of tabs) {
        element.ariaPressed = String(panelTab(state) === tab);
        element.hidden = panelTab(state) !== tab && !isOnOffer(tab, state);
      }
    },
  };
}

function panelHead(page: Page): Component<PageState> {
  const back = iconButton("undo", "Back to the changes", () => openPanel(page, "changes"));
  const title = el("h2", { class: "title" });
  const tabs = tabButtons(page);
  const row = el("div", { class: "tabs" }, ...tabs.elements);
  const close = iconButton("close", "Close panel", () => closePanel(page));
  const element = el("div", { class: "panel-head" }, back, title, row, close);
  function update(state: PageState): void {
    const file = state.panel?.file;
    setText(title, file?.path ?? "");
    back.hidden = title.hidden = !file;
    row.hidden = file !== undefined;
    element.classList.toggle("has-file", file !== undefined);
    tabs.update(state);
  }
  return { element, update };
}

export function sidePanel(page: Page): Component<PageState> {
  const edge = resizer(page);
  const head = panelHead(page);
  const built = new Map<PanelTab, Component<PageState>>();
  const frame = el("div", { class: "panel-tab" });
  const element = el("aside", {}, edge.element, head.element, frame);
  const show = whenChanged((tab: PanelTab) => {
    const part = built.get(tab) ?? TAB_MAKERS[tab](page);
    built.set(tab, part);
    element.ariaLabel = TAB_NAMES[tab];
    frame.replaceChildren(part.element);
  });
  const takeFocus = whenChanged(
    (covers: boolean) => covers && frame.querySelector<HTMLElement>(".panel-body")?.focus(),
  );

  function update(state: PageState): void {
    const tab = panelTab(state);
    const width = fittingWidth(state.preferences.panelWidth);
    element.hidden = !tab;
    element.style.width = PANEL_OVERLAYS.matches ? "" : `${width}px`;
    if (tab) show(tab);
    takeFocus(tab !== undefined && PANEL_OVERLAYS.matches);
    edge.update(width);
    head.update(state);
    for (const [name, part] of built) {
      part.update(name === tab ? state : { ...state, panel: undefined });
    }
  }
  return { element, update };
}
