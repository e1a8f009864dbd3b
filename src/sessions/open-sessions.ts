// The sessions that are in memory. One that has been idle for a while is held only weakly: so it stays
// the same object for a subscriber that still has it, and is otherwise read from the disk again.
import type { Session } from "./session.ts";

/** A session is let go after one to two of these without a use. */
const IDLE_MS = 30_000;

export class OpenSessions {
  /** For what is going on outside the session's log, such as a background command. */
  isBusy: (session: Session) => boolean = () => false;
  private readonly known = new Map<string, WeakRef<Session>>();
  private usedLately = new Set<Session>();
  private usedEarlier = new Set<Session>();
  private isWatching = false;

  /** This does not count as a use. */
  find(id: string): Session | undefined {
    return this.known.get(id)?.deref();
  }

  all(): Session[] {
    return [...this.known.keys()].flatMap((id) => this.find(id) ?? []);
  }

  add(session: Session): void {
    this.known.set(session.id, new WeakRef(session));
    this.use(session);
  }

  use(session: Session): void {
    this.usedLately.add(session);
    if (!this.isWatching) this.watch();
  }

  delete(session: Session): void {
    this.known.delete(session.id);
    this.usedLately.delete(session);
    this.usedEarlier.delete(session);
  }

  private watch(): void {
    this.isWatching = true;
    setTimeout(() => this.letGo(), IDLE_MS).unref();
  }

  private letGo(): void {
    const busy = this.all().filter((session) => session.isWriting || this.isBusy(session));
    this.usedEarlier = new Set([...this.usedLately, ...busy]);
    this.usedLately = new Set();
    for (const id of this.known.keys()) if (!this.find(id)) this.known.delete(id);
    this.isWatching = false;
    if (this.usedEarlier.size > 0) this.watch();
  }
}
