import type { SessionView } from "../../src/protocol/api.ts";
import {
  button,
  el,
  icon,
  keyedList,
  quietButton,
  searchBox,
  setIcon,
  setText,
  showText,
  type Component,
} from "../dom.ts";
import type { Page } from "../page.ts";
import { openAgents, openMemory, openSettings } from "../shell/screens.ts";
import type { PageState } from "../state/page-state.ts";
import { menuButton } from "../widgets/menu.ts";
import { clearAll, importArchive, sessionMenu } from "./actions.ts";
import { groupSessions, type Group } from "./groups.ts";
import { messageHits } from "./message-hits.ts";
import { unreadSessions } from "./unread.ts";

const ROWS_AT_ONCE = 15;
const GROUPS_AT_ONCE = 30;

interface Listed {
  session: SessionView;
  isOpen: boolean;
  isUnread: boolean;
}

interface ListedGroup extends Group {
  rows: Listed[];
}

function statusOf({
  session: { state, lastReason },
  isUnread,
}: Listed): { word: string; mark: string } | undefined {
  if (state !== "idle") return { word: state, mark: state === "running" ? "running" : "paused" };
  if (lastReason === "error") return { word: "failed", mark: "failed" };
  return isUnread ? { word: "unread", mark: "unread" } : undefined;
}

function sessionRow(page: Page, first: Listed): Component<Listed> {
  let { session } = first;
  const title = el("span", { class: "title" });
  const mark = icon("running");
  const word = el("span");
  const state = el("span", { class: "state meta" }, mark, word);
  const link = el("a", { href: `#/s/${session.id}` }, title, " ", state);
  const menu = menuButton("Options", () => sessionMenu(page, session));
  const element = el("li", {}, link, menu);
  function update(listed: Listed): void {
    const status = statusOf(listed);
    session = listed.session;
    setText(title, session.title);
    setText(word, status?.word ?? "");
    setIcon(mark, status?.mark ?? "unread");
    state.hidden = !status;
    link.title = session.title;
    link.ariaCurrent = listed.isOpen ? "page" : null;
    menu.ariaLabel = `Options for ${session.title}`;
  }
  return { element, update };
}

/** Shows the first few of a long list, and more on request. */
function growing<Item>(
  list: Component<readonly Item[]>,
  step: number,
  mustShow: (item: Item) => boolean,
): Component<readonly Item[]> {
  let limit = step;
  let all: readonly Item[] = [];
  const more = button(
    "",
    () => {
      limit += 4 * step;
      update(all);
    },
    { class: "quiet" },
  );
  function update(items: readonly Item[]): void {
    const shown = items.filter((item, index) => index < limit || mustShow(item));
    all = items;
    list.update(shown);
    showText(more, shown.length < items.length && `Show more (${items.length - shown.length})`);
  }
  return { element: el("div", {}, list.element, more), update };
}

const mustShow = ({ isOpen, session }: Listed): boolean =>
  isOpen || session.state === "running" || session.state === "waiting";

function groupSection(page: Page): Component<ListedGroup> {
  const list = keyedList<Listed>(
    el("ul"),
    ({ session }) => session.id,
    (listed) => sessionRow(page, listed),
  );
  const rows = growing(list, ROWS_AT_ONCE, mustShow);
  const heading = el("h2", { class: "meta" });
  function update(group: ListedGroup): void {
    setText(heading, group.name);
    heading.title = group.title ?? "";
    rows.update(group.rows);
  }
  return { element: el("section", {}, heading, rows.element), update };
}

function sessionList(page: Page): Component<PageState & { query: string }> {
  const sections = keyedList<ListedGroup>(
    el("div"),
    ({ key }) => key,
    () => groupSection(page),
  );
  const groups = growing(sections, GROUPS_AT_ONCE, ({ rows }) => rows.some(mustShow));
  const empty = el("p", { class: "meta empty" });
  let shown: unknown[] = [];

  function update({ sessions, workspaces, sessionId, query }: PageState & { query: string }): void {
    const inputs = [sessions, workspaces, sessionId, query, document.hidden];
    if (!sessions || inputs.every((input, index) => input === shown[index])) return;
    shown = inputs;
    const unread = unreadSessions(sessions, sessionId);
    const found = sessions.filter(({ title, primary }) =>
      `${title}\n${primary}`.toLowerCase().includes(query),
    );
    const toListed = (session: SessionView): Listed => ({
      session,
      isOpen: session.id === sessionId,
      isUnread: unread.has(session.id),
    });
    const withRows = (group: Group): ListedGroup => ({
      ...group,
      rows: group.sessions.map(toListed),
    });
    groups.update(groupSessions(found, workspaces).map(withRows));
    const words = query ? "No title or folder matches." : "Your sessions will be listed here.";
    showText(empty, found.length === 0 && words);
  }
  return { element: el("div", {}, empty, groups.element), update };
}

/** Down and Up go from the search box through its results, and Enter in the box opens the first. */
function moveThrough(results: HTMLElement, search: HTMLElement, event: KeyboardEvent): void {
  const { key, target, isComposing, altKey, ctrlKey, metaKey } = event;
  if (isComposing || altKey || ctrlKey || metaKey) return;
  const stops = [search, ...results.querySelectorAll("a")];
  const index = stops.findIndex((stop) => stop === target);
  if (key === "Enter" && index === 0) stops[1]?.click();
  if (index < 0 || (key !== "ArrowDown" && key !== "ArrowUp")) return;
  event.preventDefault();
  stops[index + (key === "ArrowDown" ? 1 : -1)]?.focus();
}

export function sidebar(page: Page): Component<PageState> {
  const list = sessionList(page);
  const hits = messageHits(page);
  const results = el("div", { class: "list" }, list.element, hits.element);
  const search = searchBox("Search sessions");
  const brand = el("p", { class: "brand" }, "br0agent");
  const create = el("a", { href: "#/new", class: "button" }, icon("plus"), "New session");
  const menu = menuButton("All sessions", () => [
    { label: "Import…", run: () => importArchive(page) },
    { label: "Clear all…", run: () => clearAll(page), isDangerous: true },
  ]);
  const settings = quietButton("settings", "Settings", () => openSettings(page));
  const top = el("div", { class: "top" }, brand, menu, create, search);
  const bottom = el(
    "div",
    { class: "bottom" },
    settings,
    quietButton("fork", "Agents", () => openAgents(page)),
    quietButton("thought", "Memory", () => openMemory(page)),
  );
  const element = el("nav", { "aria-label": "Sessions" }, top, results, bottom);
  search.addEventListener("input", () => page.change());
  element.addEventListener("keydown", (event) => {
    if (search.value.trim() !== "") moveThrough(results, search, event);
  });
  element.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) page.change({ isDrawerOpen: false });
  });
  function update(state: PageState): void {
    element.classList.toggle("open", state.isDrawerOpen);
    list.update({ ...state, query: search.value.trim().toLowerCase() });
    hits.update({ ...state, query: search.value.trim() });
  }
  return { element, update };
}
