// What every part of the page is handed: the state, the server, and the way from screen to screen.
import { messageOf } from "../src/protocol/errors.ts";
import { Poller } from "./server/poller.ts";
import { SessionFeed } from "./server/session-feed.ts";
import { draftKey, EMPTY_DRAFT, storedDraft } from "./state/draft.ts";
import type { PageState } from "./state/page-state.ts";
import { storedPreferences } from "./state/preferences.ts";
import { storedNotices } from "./state/notices.ts";
import { Store } from "./state/store.ts";
import { EMPTY_TRANSCRIPT } from "./transcript/model.ts";

export class Page extends Store {
  readonly poller = new Poller(this);
  feed: SessionFeed | undefined;

  start(): void {
    addEventListener("hashchange", () => this.followAddress());
    addEventListener("storage", ({ key }) => {
      if (key === "preferences") this.change({ preferences: storedPreferences.load() });
      if (key === draftKey(this.state.sessionId)) {
        this.change({ draft: storedDraft(this.state.sessionId).load() });
      }
      if (key === "notices") this.change({ notices: storedNotices.load() });
    });
    // The user's own editor may have been at work.
    addEventListener("focus", () => this.change({ fileVersion: this.state.fileVersion + 1 }));
    this.followAddress(true);
    this.poller.start();
  }

  /** Undefined goes to the new-session screen. */
  open(sessionId: string | undefined): void {
    location.hash = sessionId === undefined ? "#/new" : `#/s/${sessionId}`;
    this.followAddress();
  }

  /** Opens another screen, and takes the draft along. Attachments belong to the session that is left. */
  moveDraftTo(sessionId: string | undefined): void {
    const { text, comments } = this.state.draft;
    this.addToDraft(sessionId, text);
    this.editDraft(sessionId, (draft) => ({ ...draft, comments }));
    this.editDraft(this.state.sessionId, () => EMPTY_DRAFT);
    this.open(sessionId);
  }

  /** For a session that has just been made, and that the list must know before it is shown. */
  async openNew(sessionId: string): Promise<void> {
    await this.poller.refresh();
    this.open(sessionId);
  }

  /** Runs something that the user asked for, and tells them if it fails. */
  attempt(action: () => Promise<unknown>): void {
    action().then(
      () => this.poller.refresh(),
      (error: unknown) => this.tell(messageOf(error), true),
    );
  }

  withSession(action: (sessionId: string) => Promise<unknown>): void {
    const { sessionId } = this.state;
    if (sessionId !== undefined) this.attempt(() => action(sessionId));
  }

  copy(text: string): void {
    navigator.clipboard.writeText(text).then(
      () => this.toast("Copied."),
      () => this.toast("The browser did not allow copying.", true),
    );
  }

  showFile(path: string, line: number): void {
    this.change({ panel: { scope: this.state.panel?.scope ?? "latest", file: { path, line } } });
  }

  /** Scrolls the open session to a message, however far back it is, and marks the text in it. */
  showMessage(seq: number, text: string): void {
    const { feed } = this;
    const address = location.hash;
    this.attempt(async () => {
      await feed?.loadBackTo(seq);
      if (feed === this.feed && address === location.hash) this.change({ reveal: { seq, text } });
    });
  }

  private followAddress(isFirst = false): void {
    const [path = "", query] = location.hash.split("?");
    const sessionId = /^#\/s\/([\w-]+)$/.exec(path)?.[1];
    const parameters = new URLSearchParams(query);
    const folder = parameters.get("folder");
    this.change({
      isDrawerOpen: false,
      ...(folder === null ? {} : { folder, workspaceId: undefined }),
    });
    if (isFirst || sessionId !== this.state.sessionId) this.enter(sessionId);
    const seq = Number(parameters.get("seq"));
    if (seq > 0) this.showMessage(seq, parameters.get("text") ?? "");
  }

  private enter(sessionId: string | undefined): void {
    this.feed?.close();
    this.change(freshScreen(sessionId));
    this.feed = sessionId === undefined ? undefined : new SessionFeed(this, this.poller, sessionId);
    this.drawNow();
  }
}

function freshScreen(sessionId: string | undefined): Partial<PageState> {
  return {
    sessionId,
    transcript: EMPTY_TRANSCRIPT,
    draft: storedDraft(sessionId).load(),
    choices: {},
    team: undefined,
    history: undefined,
    branch: undefined,
    panel: undefined,
    find: undefined,
    reveal: undefined,
    sendProblem: undefined,
  };
}
