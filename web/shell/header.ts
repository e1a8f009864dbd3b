import { tryParse } from "../../src/protocol/schema.ts";
import { formatCost } from "../../src/protocol/text.ts";
import { button, el, iconButton, quietButton, setText, showText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { singleFlight } from "../server/single-flight.ts";
import { sessionMenu } from "../sessions/actions.ts";
import { workspaceOf } from "../sessions/groups.ts";
import { currentSession, isBusy, panelTab, type PageState } from "../state/page-state.ts";
import { detailSchema } from "../state/preferences.ts";
import { menuButton, type MenuEntry } from "../widgets/menu.ts";
import { lastName } from "../widgets/paths.ts";
import { choicesOf, picker } from "../widgets/picker.ts";
import { bell } from "./bell.ts";
import { tryCommand } from "./commands.ts";
import { openPalette } from "./palette.ts";
import { tabButtons } from "./panel.ts";
import { usageBar } from "./usage.ts";

const DETAILS = choicesOf("brief", "normal", "full");
const BRANCH_POLL_MS = 2000;

/** A switch in a terminal, or in the middle of a run, sends no event. */
function followBranch(page: Page): void {
  const look = singleFlight(async () => {
    const { sessionId, connectionProblem } = page.state;
    const session = currentSession(page.state);
    if (!session || session.needsConfirmation || connectionProblem || document.hidden) return;
    const found = await api.branch(session.id).catch(() => undefined);
    const isNews =
      found && page.state.sessionId === sessionId && found.branch !== page.state.branch;
    if (isNews) page.change({ branch: found.branch });
  });
  setInterval(() => void look(), BRANCH_POLL_MS);
  document.addEventListener("visibilitychange", () => void look());
}

function menuOf(page: Page): MenuEntry[] {
  const session = currentSession(page.state);
  return [
    { label: "Command palette", run: () => openPalette(page) },
    { label: "Keys and commands", run: () => tryCommand(page, "help") },
    ...(session
      ? [{ label: "Find", run: () => tryCommand(page, "find") }, ...sessionMenu(page, session)]
      : []),
  ];
}

/** On a narrow screen the chat and the panel take turns. */
export function viewTabs(page: Page): Component<PageState> {
  const chat = button("Chat", () => page.change({ panel: undefined }));
  const tabs = tabButtons(page);
  const element = el("div", { class: "tabs view-tabs" }, chat, ...tabs.elements);
  function update(state: PageState): void {
    element.hidden = state.sessionId === undefined;
    chat.ariaPressed = String(!state.panel);
    tabs.update(state);
  }
  return { element, update };
}

export function header(page: Page): Component<PageState> {
  const drawer = iconButton("menu", "Sessions", () =>
    page.change({ isDrawerOpen: !page.state.isDrawerOpen }),
  );
  const title = el("h1", { class: "title" });
  const place = el("span", { class: "title meta place-name" });
  const cost = el("span", { class: "meta wide-only", title: "The cost of this session" });
  const detail = picker("Detail", (value) =>
    page.prefer({ detail: tryParse(detailSchema, value) ?? "normal" }),
  );
  const changes = quietButton("diff", "Changes", () => tryCommand(page, "changes"));
  const compact = iconButton("compress", "Compress", () => tryCommand(page, "compact"));
  const parts = [usageBar(page), bell(page)] as const;
  drawer.classList.add("drawer-toggle");
  changes.id = "changes-toggle";
  followBranch(page);

  function update(state: PageState): void {
    const session = currentSession(state);
    const where =
      session && (workspaceOf(session, state.workspaces)?.name ?? lastName(session.primary));
    setText(title, session?.title ?? (state.sessionId ? "Session" : "New session"));
    setText(place, [where, state.branch].filter(Boolean).join(" / "));
    place.title = [place.textContent, ...(session?.folders ?? [])].join("\n");
    const { cost: dollars } = state.transcript.usage;
    showText(cost, dollars !== undefined && formatCost(dollars));
    detail.update(DETAILS, state.preferences.detail);
    detail.element.hidden = !session;
    changes.hidden = !session || session.chatId !== undefined;
    changes.ariaPressed = String(panelTab(state) === "changes");
    compact.hidden = !session;
    compact.disabled = isBusy(state) || state.transcript.rows.length === 0;
    drawer.ariaExpanded = String(state.isDrawerOpen);
    for (const part of parts) part.update(state);
  }
  const tools = [
    cost,
    parts[0].element,
    detail.element,
    changes,
    compact,
    parts[1].element,
    menuButton("More", () => menuOf(page)),
  ];
  return { element: el("header", {}, drawer, title, place, ...tools), update };
}
