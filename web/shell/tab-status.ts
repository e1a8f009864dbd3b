// What can be seen of the page from elsewhere: the tab's title and icon, and desktop notifications.
import type { SessionView } from "../../src/protocol/api.ts";
import { whenChanged } from "../dom.ts";
import type { Page } from "../page.ts";
import { needsUser } from "../sessions/groups.ts";
import { currentSession, type PageState } from "../state/page-state.ts";

const PREFIXES = { idle: "", running: "Running: ", done: "Done: ", attention: "Needs you: " };
type Status = keyof typeof PREFIXES;

const isAway = (): boolean => document.hidden || !document.hasFocus();
const wantsAttention = (session: SessionView): boolean =>
  needsUser(session) || session.lastReason === "error" || session.lastReason === "max_rounds";

function notify(page: Page, session: SessionView): void {
  const { preferences, sessionId } = page.state;
  const isWatched = session.id === sessionId && !isAway();
  if (!preferences.notifies || isWatched || session.lastReason === "cancelled") return;
  // The tag makes one of the same notification from several tabs.
  const options = {
    body: wantsAttention(session) ? "Needs you" : "Done",
    tag: `${session.id} ${session.updatedAt}`,
  };
  new Notification(session.title, options).addEventListener("click", () => {
    focus();
    page.open(session.id);
  });
}

export function tabStatus(page: Page): (state: PageState) => void {
  const link = document.querySelector("link[rel=icon]");
  let hasNews = false;
  let known: Map<string, number> | undefined;
  for (const event of ["focus", "visibilitychange"]) addEventListener(event, () => page.change());

  const watchEndings = whenChanged((sessions?: SessionView[]) => {
    const ended =
      sessions?.filter(
        ({ id, state, updatedAt, lastReason, pendingAsk }) =>
          state !== "running" &&
          (lastReason ?? pendingAsk) &&
          known?.has(id) &&
          known.get(id) !== updatedAt,
      ) ?? [];
    known = sessions && new Map(sessions.map(({ id, updatedAt }) => [id, updatedAt]));
    hasNews ||= ended.some(({ id }) => id === page.state.sessionId);
    for (const session of ended) notify(page, session);
  });
  const draw = whenChanged((status: Status, title?: string) => {
    document.title = title ? `${PREFIXES[status]}${title} · br0agent` : "br0agent";
    link?.setAttribute("href", `icons/${status}.svg`);
  });

  return (state) => {
    const session = currentSession(state);
    watchEndings(state.sessions);
    hasNews &&= isAway();
    const quiet: Status =
      session && wantsAttention(session) ? "attention" : hasNews ? "done" : "idle";
    const { run } = state.transcript;
    draw((run && !run.ask) || session?.state === "running" ? "running" : quiet, session?.title);
  };
}
