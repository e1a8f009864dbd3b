// Keeps the editor's picture of one session up to date, whichever process writes the log.
import type { Services } from "../../../agent/services.ts";
import type { SessionEvent } from "../../../protocol/events.ts";
import type { Session } from "../../../sessions/session.ts";
import type { Editor } from "./editor.ts";
import { pastEvents } from "./history.ts";
import { Narrator } from "./narrator.ts";
import { Status, tokensAfter } from "./status.ts";
import { Transcript } from "./transcript.ts";

const FOLLOW_MS = 500;

export class View {
  readonly transcript: Transcript;
  readonly narrator: Narrator;
  readonly status: Status;
  /** A prompt's failure is the answer to its request, and so is not told twice. */
  tellsErrors = true;
  private backlog: SessionEvent[] | undefined = [];
  private stopListening: () => void;
  private timer: NodeJS.Timeout | undefined;

  /** Nothing is sent until `show` is called. */
  constructor(
    private readonly services: Services,
    readonly editor: Editor,
    public session: Session,
  ) {
    this.transcript = new Transcript(editor, session.id);
    this.narrator = new Narrator(this.transcript);
    this.status = new Status(this.transcript, services.settings);
    this.stopListening = session.feed.listen((event) => this.take(event));
  }

  /** Replays so many exchanges, then goes on live. Call it at once, or events come twice. */
  async show(exchanges: number): Promise<void> {
    const { session, narrator } = this;
    let tokens: number | undefined;
    narrator.isReplaying = true;
    for await (const event of pastEvents(session, exchanges, session.log.offset)) {
      narrator.tell(event, session.state);
      tokens = tokensAfter(event) ?? tokens;
      await this.editor.ready();
    }
    narrator.isReplaying = false;
    this.status.tellUsage(tokens, session.state);
    const missed = this.backlog ?? [];
    this.backlog = undefined;
    for (const event of missed) this.take(event);
    // A session that has been deleted says so at its next request.
    this.timer = setInterval(() => void this.refresh().catch(() => {}), FOLLOW_MS);
  }

  /** Pruning replaces a session's log, and with it the object. */
  async refresh(): Promise<void> {
    const session = await this.services.sessions.open(this.session.id);
    if (session === this.session || !this.timer) return;
    this.stopListening();
    this.session = session;
    this.stopListening = session.feed.listen((event) => this.take(event));
  }

  close(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    this.stopListening();
  }

  private take(event: SessionEvent): void {
    if (this.backlog) return void this.backlog.push(event);
    const { state } = this.session;
    if (event.type !== "error" || this.tellsErrors) this.narrator.tell(event, state);
    this.status.follow(event, state);
  }
}
