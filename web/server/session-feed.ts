// Loads the open session's newest page, follows it from there, and fetches older pages on demand.
import { messageOf } from "../../src/protocol/errors.ts";
import { isReadingTool } from "../../src/protocol/call-summary.ts";
import { parseEvent, type SessionEvent } from "../../src/protocol/events.ts";
import type { Notice } from "../state/notices.ts";
import { currentSession, isAtWork, type PageState } from "../state/page-state.ts";
import type { Store } from "../state/store.ts";
import { EMPTY_TRANSCRIPT, reduceTranscript, withOlder } from "../transcript/model.ts";
import { api, ApiError } from "./api.ts";
import { subscribe } from "./events.ts";
import type { Poller } from "./poller.ts";
import { singleFlight } from "./single-flight.ts";

const PAGE_SIZE = 200;
const LARGE_PAGE_SIZE = 3000;
const RETRY_MS = 1000;
const LIST_CHANGING_EVENTS = [
  "run_start",
  "ask",
  "answer",
  "done",
  "settings",
  "window",
  "compacting",
  "agent",
];
const HISTORY_CHANGING_EVENTS = ["done", "restore", "pruned", "agent"];
const TEAM_CHANGING_EVENTS = ["agent", "ask", "answer", "board_note", "done"];
/** A sub-agent's steps are in its own log, so they are asked for. */
const TEAM_POLL_MS = 500;

const parseAll = (records: unknown[]): SessionEvent[] =>
  records.flatMap((record) => parseEvent(record) ?? []);

/** One for each opening of a session. */
export class SessionFeed {
  private readonly closing = new AbortController();
  private loading = new AbortController();
  private readonly loaded: Promise<void>;
  private older: Promise<void> | undefined;
  private readonly loadHistory = singleFlight(() => this.fetchHistory());
  private readonly loadTeam = singleFlight(() => this.fetchTeam());
  private readonly teamTimer = setInterval(() => this.followTeam(), TEAM_POLL_MS);

  constructor(
    private readonly store: Store,
    private readonly poller: Poller,
    private readonly sessionId: string,
  ) {
    this.loaded = this.load();
  }

  close(): void {
    clearInterval(this.teamTimer);
    this.closing.abort();
    this.loading.abort();
  }

  loadOlder(limit = PAGE_SIZE): Promise<void> {
    this.older ??= this.fetchOlder(limit).finally(() => (this.older = undefined));
    return this.older;
  }

  async loadBackTo(seq: number): Promise<void> {
    const isMissing = ({ transcript: { hasOlder, stored } }: PageState): boolean =>
      hasOlder && (stored[0]?.seq ?? 0) > seq;
    await this.loaded;
    while (!this.closing.signal.aborted && isMissing(this.store.state)) {
      await this.loadOlder(LARGE_PAGE_SIZE);
    }
  }

  private async load(): Promise<void> {
    this.loading.abort();
    this.loading = new AbortController();
    const {
      sessionId,
      store,
      loading: { signal },
    } = this;
    try {
      const { records, earlierPrompts, hasMore, lastSeq, tasks, usage } = await api.messages(
        sessionId,
        PAGE_SIZE,
      );
      if (signal.aborted) return;
      const events = parseAll(records);
      const transcript = withOlder(EMPTY_TRANSCRIPT, events, parseAll(earlierPrompts));
      store.change({ transcript: { ...transcript, tasks, usage, hasOlder: hasMore, loadId: {} } });
      this.noteNotices(events, true);
      const onEvent = (event: SessionEvent): void => this.receive(event);
      const isWorthTrying = (): boolean =>
        !store.state.connectionProblem && currentSession(store.state) !== undefined;
      subscribe({ sessionId, fromSeq: lastSeq + 1, signal, onEvent, isWorthTrying });
      void this.loadTeam();
      if (!currentSession(store.state)) await this.poller.refresh();
      // The server reads the whole log for this, which would compete with the first drawing.
      requestAnimationFrame(() => setTimeout(() => signal.aborted || void this.loadHistory()));
    } catch (error) {
      if (signal.aborted) return;
      const mayPass = error instanceof ApiError && ["offline", "unauthorized"].includes(error.code);
      if (mayPass) setTimeout(() => signal.aborted || void this.load(), RETRY_MS);
      else store.change({ transcript: { ...EMPTY_TRANSCRIPT, problem: messageOf(error) } });
    }
  }

  private async fetchOlder(limit: number): Promise<void> {
    const { hasOlder, stored, loadId } = this.store.state.transcript;
    if (!hasOlder) return;
    const { records, earlierPrompts, hasMore } = await api.messages(
      this.sessionId,
      limit,
      stored[0]?.seq,
    );
    const { transcript: current } = this.store.state;
    if (current.loadId !== loadId) return;
    const transcript = withOlder(current, parseAll(records), parseAll(earlierPrompts));
    this.store.change({ transcript: { ...transcript, hasOlder: hasMore } });
  }

  private async fetchHistory(): Promise<void> {
    // Without these the page offers less, and the next event asks again.
    const [history, git] = await Promise.all([
      api.turns(this.sessionId).catch(() => undefined),
      api.branch(this.sessionId).catch(() => undefined),
    ]);
    if (this.closing.signal.aborted) return;
    this.store.change({
      // A sub-agent's turns are undone in its chat.
      history: currentSession(this.store.state)?.chatId ? undefined : history,
      branch: git?.branch,
      fileVersion: this.store.state.fileVersion + 1,
    });
  }

  private followTeam(): void {
    if (!document.hidden && this.store.state.team?.agents.some(isAtWork)) void this.loadTeam();
  }

  private async fetchTeam(): Promise<void> {
    const team = await api.team(this.sessionId).catch(() => undefined);
    const isNews = team && JSON.stringify(team) !== JSON.stringify(this.store.state.team);
    if (isNews && !this.closing.signal.aborted) this.store.change({ team });
  }

  private receive(event: SessionEvent): void {
    const { store } = this;
    if (LIST_CHANGING_EVENTS.includes(event.type)) void this.poller.refresh();
    // A rewind can hide records or bring them back, and a page holds only those in force.
    if (event.type === "rewind") return void this.load();
    store.change({ transcript: reduceTranscript(store.state.transcript, [event]) });
    this.noteNotices([event], false);
    if (HISTORY_CHANGING_EVENTS.includes(event.type)) void this.loadHistory();
    const isOfAgent = event.type === "tool_result" && event.details?.agentId !== undefined;
    if (isOfAgent || TEAM_CHANGING_EVENTS.includes(event.type)) void this.loadTeam();
    if (event.type === "tool_result" && !isReadingTool(event.name)) {
      store.change({ fileVersion: store.state.fileVersion + 1 });
    }
  }

  private noteNotices(events: readonly SessionEvent[], isRead: boolean): void {
    const { sessionId } = this;
    const notices = events.flatMap((event): Notice[] => {
      if (event.type !== "notice" && event.type !== "error") return [];
      const { seq, at = Date.now() } = event;
      const isError = event.type === "error";
      return [
        {
          key: `${sessionId} ${seq ?? at}`,
          text: isError ? event.message : event.text,
          at,
          isError,
          isRead: isRead || event.code === "committed",
          sessionId,
        },
      ];
    });
    this.store.remember(notices);
  }
}
