// The messages that match the sidebar's search, best first.
import { messageOf } from "../../src/protocol/errors.ts";
import { searchResultSchema, type Hit, type SearchResult } from "../../src/protocol/search.ts";
import { plural } from "../../src/protocol/text.ts";
import { el, fixed, keyedList, setText, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { call, withQuery } from "../server/api.ts";
import type { PageState } from "../state/page-state.ts";

const TYPING_PAUSE_MS = 150;
const SLOW_MS = 1000;
const SLOW = "Still searching. The first search reads every session.";

function marked({ snippet, marks }: Hit): (Node | string)[] {
  const pieces = marks.flatMap(({ start, end }, index) => [
    snippet.slice(marks[index - 1]?.end ?? 0, start),
    el("mark", {}, snippet.slice(start, end)),
  ]);
  return [...pieces, snippet.slice(marks.at(-1)?.end ?? 0)];
}

/** The longest match, as the message spells it. */
function matchedText({ snippet, marks }: Hit): string {
  const texts = marks.map(({ start, end }) => snippet.slice(start, end));
  return texts.sort((first, second) => second.length - first.length)[0] ?? "";
}

function hitRow(page: Page, hit: Hit): HTMLElement {
  const { sessionId, seq, title, kind, at } = hit;
  const text = matchedText(hit);
  const place = new URLSearchParams({ seq: String(seq), text });
  const date = new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" });
  const link = el(
    "a",
    { href: `#/s/${sessionId}?${place.toString()}` },
    el("span", { class: "title", dir: "auto" }, title),
    el("span", { class: "snippet", dir: "auto" }, ...marked(hit)),
    el("span", { class: "meta" }, `${kind}, ${date}`),
  );
  // The browser says nothing of a click on the address that it already shows.
  link.addEventListener("click", () => {
    if (link.hash === location.hash) page.showMessage(seq, text);
  });
  return el("li", {}, link);
}

function summaryOf({ hits, hasMore, warning = "" }: SearchResult): string {
  const count = hits.length === 0 ? "No message matches." : `${plural(hits.length, "message")}.`;
  return `${hasMore ? `The best ${count}` : count} ${warning}`.trim();
}

export function messageHits(page: Page): Component<PageState & { query: string }> {
  const status = el("p", { class: "meta empty", role: "status" });
  const list = keyedList<Hit>(
    el("ul", { "aria-label": "Matching messages" }),
    (hit) => JSON.stringify(hit),
    (hit) => fixed(hitRow(page, hit)),
  );
  const heading = el("h2", { class: "meta" }, "Messages");
  const element = el("section", { class: "hits" }, heading, status, list.element);
  let latest = new AbortController();

  function show(hits: Hit[], words: string): void {
    list.update(hits);
    setText(status, words);
  }

  async function search(query: string, signal: AbortSignal): Promise<void> {
    const slowTimer = setTimeout(() => signal.aborted || show([], SLOW), SLOW_MS);
    try {
      const path = withQuery("search", { q: query });
      const result = await call("GET", path, searchResultSchema, undefined, signal);
      if (!signal.aborted) show(result.hits, summaryOf(result));
    } catch (error) {
      if (!signal.aborted) show([], messageOf(error));
    } finally {
      clearTimeout(slowTimer);
    }
  }

  const follow = whenChanged((query: string, _sessionsVersion: string) => {
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    element.hidden = query === "";
    if (query === "") return show([], "");
    setTimeout(() => signal.aborted || void search(query, signal), TYPING_PAUSE_MS);
  });

  /** Hits of a session that has been deleted, rewound or renamed must not stay on show. */
  function update({ query, sessions = [] }: PageState & { query: string }): void {
    const resting = query === "" ? [] : sessions.filter(({ state }) => state !== "running");
    const records = resting.reduce((sum, { lastSeq }) => sum + lastSeq, 0);
    follow(query, `${sessions.length} ${records}`);
  }
  return { element, update };
}
