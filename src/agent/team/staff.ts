// What this process holds for a chat's sub-agents while they are at work: each one's post, place and
// clock, and the chat's lock. The log says who is at work, and `review` brings all this in line with it.
import { isDeepStrictEqual } from "node:util";
import type { Member } from "../../protocol/agents.ts";
import { AppError } from "../../protocol/errors.ts";
import { isLive, needsProcess } from "../../sessions/members.ts";
import type { Session } from "../../sessions/session.ts";
import type { Runner } from "../runner.ts";
import type { Post } from "../services.ts";
import { Allowance } from "./allowance.ts";
import { modeUnder } from "./charter.ts";
import type { Host, Roster } from "./roster.ts";

export interface Places {
  /** One that `isOwed` carries on with work that was admitted earlier, and is never refused. */
  take(id: string, isOwed?: boolean): void;
  free(id: string): void;
}

export interface Watch {
  onTimeUp(id: string): void;
  /** A few times a second, while any is at work or waiting. */
  onRound(): void;
}

const ROUND_MS = 250;

/** A chat's folders can change between a sub-agent's runs, and undo covers only the chat's. */
async function followFolders(agent: Session, chat: Session): Promise<void> {
  const [own, wanted] = [agent, chat].map(({ state: { folders, primary, needsConfirmation } }) => ({
    folders,
    primary,
    needsConfirmation,
  }));
  if (isDeepStrictEqual(own, wanted)) return;
  await agent.write(() => agent.append({ type: "settings", ...wanted }));
}

export class Staff {
  private readonly posts = new Map<string, Post>();
  private releaseLock: (() => void) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly roster: Roster,
    private readonly host: Host,
    readonly places: Places,
    private readonly watch: Watch,
  ) {}

  allowanceOf(id: string): Allowance | undefined {
    return this.posts.get(id)?.allowance;
  }

  /** `action` starts a run of a sub-agent that the log has as running. */
  async setToWork<Result>(
    session: Session,
    action: (runner: Runner) => Promise<Result>,
  ): Promise<Result> {
    const { id, charter } = session.state;
    if (!charter) {
      throw new AppError("session_unreadable", `The log of sub-agent ${id} is damaged.`);
    }
    const chat = await this.roster.chatParts();
    await followFolders(session, chat.session);
    const { turn, ask } = this.roster.require(id);
    const mode = modeUnder(chat.session.state, charter);
    const allowance = this.allowanceOf(id) ?? new Allowance(charter.limits, session);
    const runner = this.host.runnerOf(session);
    runner.post = { chat, turn, mode, allowance };
    this.posts.set(id, runner.post);
    this.places.take(id, true);
    // So that a turn which is opened for it has a manifest, even if no run comes of it.
    const share = await this.host.services.turns.join(chat, turn, ask !== undefined);
    return action(runner).finally(() => share.leave());
  }

  retire(id: string): void {
    this.allowanceOf(id)?.stopClock();
    this.posts.delete(id);
    this.places.free(id);
    this.host.services.reservations.release(id);
  }

  review(): void {
    const { chat, all } = this.roster;
    for (const [id, { allowance }] of this.posts) {
      const member = this.roster.find(id);
      // Another process can end one that waits, since the lock is then free.
      if (!member || !isLive(member) || chat.removed.aborted) this.retire(id);
      else if (this.waitsForUser(member)) allowance.stopClock();
      else allowance.startClock(() => this.watch.onTimeUp(id));
    }
    const needsLock = chat.isWriting && all.some(needsProcess);
    this.keepWatch(this.posts.size > 0 || needsLock);
    if (needsLock) {
      this.releaseLock ??= chat.keepLock();
    } else {
      this.releaseLock?.();
      this.releaseLock = undefined;
    }
  }

  private waitsForUser({ id, ask }: Member): boolean {
    const children = this.roster.childrenOf(id).filter(isLive);
    return (
      ask !== undefined || (children.length > 0 && children.every((one) => this.waitsForUser(one)))
    );
  }

  private keepWatch(isNeeded: boolean): void {
    if (isNeeded) {
      this.timer ??= setInterval(() => this.watch.onRound(), ROUND_MS).unref();
    } else {
      clearInterval(this.timer);
      this.timer = undefined;
    }
  }
}
