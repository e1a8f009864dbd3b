// The team as one of its sessions may use it, through its tools.
import { sleep } from "../../platform/async.ts";
import type { AgentView, Charter, Member } from "../../protocol/agents.ts";
import { TOOL_NAMES } from "../../protocol/names.ts";
import { formatCount } from "../../protocol/text.ts";
import { awaitsReport, inView, isLive, viewOfMember } from "../../sessions/members.ts";
import { findTool } from "../../tools/registry.ts";
import type { SharedBoard, SpawnRequest, TeamDesk } from "../../tools/team.ts";
import { ToolError, type ToolContext } from "../../tools/tool.ts";
import { waitingSteers } from "../queue.ts";
import type { SessionContext } from "../services.ts";
import { isGranted } from "../tool-set.ts";
import { refusal } from "./charter.ts";
import { describeTree } from "./reports.ts";
import type { Roster } from "./roster.ts";
import type { Team } from "./team.ts";

const MAX_SIBLING_MESSAGES = 10;
const MAX_SIBLING_MESSAGE_LENGTH = 2000;
const WAIT_POLL_MS = 20;

function isReadOnly(charter: Charter): boolean {
  const changing = TOOL_NAMES.filter((name) =>
    /^(write|command)$/.test(findTool(name)?.effect ?? ""),
  );
  return !changing.some((name) => isGranted(charter, name));
}

export class Desk implements TeamDesk {
  private readonly id: string;
  private readonly roster: Roster;

  constructor(
    private readonly team: Team,
    private readonly caller: SessionContext,
  ) {
    this.id = caller.session.id;
    this.roster = team.roster;
  }

  async spawn(request: SpawnRequest, { mode }: ToolContext): Promise<AgentView> {
    const { session, conversation } = this.caller;
    const application = {
      ...request,
      parent: session.state,
      mode,
      replySeq: conversation.openReplySeq,
    };
    return viewOfMember(await this.team.spawn(application, session.state.run?.turn));
  }

  async status(id: string | undefined): Promise<string> {
    // The pipeline caps it, and says how to read the rest.
    if (id) return this.reportsOn([this.own(id)], Infinity);
    const parentId = this.caller.session.state.charter?.parentId;
    const siblings = parentId
      ? this.roster.childrenOf(parentId).filter((one) => one.id !== this.id)
      : [];
    const [own, others] = [this.roster.below(this.id), siblings].map(async (members) =>
      describeTree(await this.roster.views(members)),
    );
    const ownPart = (await own) || "You have no sub-agents.";
    return parentId
      ? `You are ${this.name}.\n${ownPart}\nYour siblings:\n${(await others) || "none"}`
      : ownPart;
  }

  async wait(ids: string[] | undefined, timeoutMs: number, context: ToolContext): Promise<string> {
    const { signal, maxResultBytes } = context;
    const outstanding = this.roster
      .childrenOf(this.id)
      .filter((one) => isLive(one) || awaitsReport(one));
    const chosen = ids?.length ? ids.map((id) => this.own(id)) : outstanding;
    if (chosen.length === 0) {
      return "None of your sub-agents is running, and you have all their reports.";
    }
    const latest = (): Member[] => chosen.map(({ id }) => this.roster.require(id));
    const endsAt = performance.now() + timeoutMs;
    const mustReturn = (): boolean =>
      performance.now() >= endsAt || waitingSteers(this.caller).length > 0;
    while (latest().some(isLive) && !mustReturn()) {
      await sleep(WAIT_POLL_MS, signal);
      signal.throwIfAborted();
    }
    const [running, ended] = [latest().filter(isLive), latest().filter((one) => !isLive(one))];
    const rest =
      running.length > 0 && `Still running:\n${describeTree(await this.roster.views(running))}`;
    return [await this.reportsOn(ended, maxResultBytes), rest].filter(Boolean).join("\n\n");
  }

  async stop(id: string, { maxResultBytes }: ToolContext): Promise<string> {
    const member = this.own(id);
    await this.team.stop(member.id);
    return this.reportsOn([this.roster.require(member.id)], maxResultBytes);
  }

  async message(id: string, message: string): Promise<string> {
    const member = this.roster.require(id.trim());
    const { charter, run } = this.caller.session.state;
    const isSibling = member.parentId === charter?.parentId && member.id !== this.id;
    if (isSibling) await this.admitToSibling(member, message);
    else this.own(id);
    const wasLive = isLive(this.roster.require(member.id));
    if (isSibling && !wasLive) {
      throw new ToolError(`${member.id} has ended. Put it in your report.`);
    }
    const text = `[From ${isSibling ? `your sibling ${this.name}` : "the agent that leads you"}:]\n${message}`;
    await this.team.engage(member.id, (runner) => runner.begin(text, { steer: true }), run?.turn);
    const isRemote = (await this.roster.sessionOf(member.id))?.state.charter?.isRemote;
    return wasLive
      ? `${member.id} will read it after its current ${isRemote ? "task" : "step"}.`
      : `${member.id} is running again. Its report will come to you.`;
  }

  reserve(paths: string[], { files }: ToolContext): string[] {
    const { reservations } = this.caller.services;
    const holder = { chatId: this.roster.chat.id, id: this.id, name: this.name };
    for (const path of paths) {
      const rival = reservations.rivalFor(holder, path);
      if (rival) {
        throw new ToolError(
          `Nothing was reserved: ${files.display(path)} is reserved by ${rival.name}.`,
        );
      }
    }
    reservations.add(holder, paths);
    return reservations.heldBy(this.id);
  }

  release(paths?: string[]): string[] {
    const { reservations } = this.caller.services;
    reservations.release(this.id, paths);
    return reservations.heldBy(this.id);
  }

  board(): SharedBoard {
    const { chat, all } = this.roster;
    const led = [this.id, ...this.roster.below(this.id).map(({ id }) => id)];
    return {
      cards: chat.state.tasks,
      notes: inView(chat.state.boardNotes, chat.state.rewinds),
      rivalIds: all.filter((one) => isLive(one) && !led.includes(one.id)).map(({ id }) => id),
      workerIds: [chat.id, ...all.map(({ id }) => id)],
      saveCards: (tasks) => void chat.append({ type: "tasks", tasks }),
      addNote: (text) => void chat.append({ type: "board_note", by: this.name, text }),
    };
  }

  private get name(): string {
    const { charter } = this.caller.session.state;
    return charter ? `${charter.agentType} ${this.id}` : "the main chat";
  }

  private own(id: string): Member {
    const member = this.roster.require(id.trim());
    if (this.roster.below(this.id).some((one) => one.id === member.id)) return member;
    throw refusal("policy_violation", `${member.id} is not one of your own sub-agents.`);
  }

  /** A grandchild's report is still owed to its own parent. */
  private async reportsOn(members: Member[], maxBytes: number): Promise<string> {
    const areChildren = members.every(({ parentId }) => parentId === this.id);
    return areChildren
      ? this.roster.handOver(members, maxBytes)
      : this.roster.reports(members, maxBytes);
  }

  private async admitToSibling({ id }: Member, message: string): Promise<void> {
    const { session, post } = this.caller;
    const charters = [session, await this.roster.sessionOf(id)].map((one) => one?.state.charter);
    if (!post || charters.some((charter) => !charter || isReadOnly(charter))) {
      throw refusal("policy_violation", "a read-only sub-agent has no messages with its siblings.");
    }
    if (message.length > MAX_SIBLING_MESSAGE_LENGTH) {
      const most = formatCount(MAX_SIBLING_MESSAGE_LENGTH);
      throw refusal(
        "policy_violation",
        `a message to a sibling may be ${most} characters at most.`,
      );
    }
    if (++post.allowance.messagesSent > MAX_SIBLING_MESSAGES) {
      throw refusal(
        "resource_exhausted",
        `you have sent your ${MAX_SIBLING_MESSAGES} messages to siblings.`,
      );
    }
  }
}
