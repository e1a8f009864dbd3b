// A session's conversation and timeline, kept in step with its log.
import { Conversation } from "../context/conversation.ts";
import { Mutex } from "../platform/async.ts";
import type { LogRecord } from "../protocol/records.ts";
import type { Session } from "../sessions/session.ts";
import type { SessionStore } from "../sessions/store.ts";
import { Timeline } from "../sessions/timeline.ts";
import { inherit } from "./inheritance.ts";

export class Projections {
  conversation = new Conversation();
  timeline = new Timeline();
  private following: Promise<void> | undefined;
  private readonly recalls = new Mutex();

  constructor(
    private readonly session: Session,
    private readonly store: SessionStore,
  ) {}

  /** Call before use, and again once the lock is held, since taking it may bring in records. */
  async load(): Promise<void> {
    await (this.following ??= this.follow());
    if (this.conversation.isAstray) await this.recall();
  }

  /** For whoever needs what compactions have hidden. What has been shed is read from the log. */
  recall(): Promise<void> {
    return this.recalls.run(async () => {
      const { conversation, session } = this;
      conversation.putOffShedding();
      if (conversation.isWhole) return;
      const whole = new Conversation();
      await session.replay(whole, () => conversation.takePast(whole));
    });
  }

  private async follow(): Promise<void> {
    const { conversation, timeline } = this;
    function apply(record: LogRecord): void {
      conversation.apply(record);
      timeline.apply(record);
    }
    try {
      await inherit(conversation, this.session, this.store);
      await this.session.follow({ apply });
    } catch (error) {
      this.following = undefined;
      this.conversation = new Conversation();
      this.timeline = new Timeline();
      throw error;
    }
  }
}
