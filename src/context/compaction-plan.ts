// Chooses what a compaction masks and what it hides. It changes nothing itself.
import { TOOL } from "../protocol/names.ts";
import { bytesOf, isMarker, isPrompt, resultsOf, sizeOf, ownBytes } from "./groups.ts";
import type { Group, Result } from "./groups.ts";
import { heldBytes, heldIn, skillBytes, type Held } from "./held.ts";
import type { View } from "./view.ts";

export interface Aim {
  targetBytes: number;
  /** A prompt larger than this could never be sent, so it is not held on to. */
  maxBytes: number;
  /** The results that the model has yet to read are not spared either. */
  isLastResort: boolean;
}

export interface Masking {
  masked: number[];
  /** The conversation's size afterwards. */
  bytes: number;
}

export interface Cut {
  hidden: number[];
  masked: number[];
  /** What a summary must stand for: the hidden groups, with the markers and prompts among them. */
  passed: Group[];
  keepsTaskList: boolean;
}

/** What a masked item leaves, and a hidden stretch. */
const STUB_BYTES = 90;
const GAP_BYTES = 70;
/** Of the target: the newest steps, which stay whole, and the least that older prompts may take. */
const FRESH_SHARE = 0.5;
const PROMPT_SHARE = 0.25;
/** Of all that can be sent. */
const MAX_HELD_SHARE = 0.75;

export class CompactionPlan {
  private readonly groups: readonly Group[];
  /** The model has not yet answered the groups from here on. */
  private readonly unreadFrom: number;
  private readonly held: ReadonlySet<Group>;
  private readonly skills: Held["skills"];
  private readonly taskList: Result | undefined;

  constructor(
    private readonly view: View,
    private readonly aim: Aim,
  ) {
    const groups = view.shown;
    const lastReply = groups.findLastIndex(({ kind }) => kind === "reply");
    const hasResults = groups.slice(lastReply, lastReply + 1).flatMap(resultsOf).length > 0;
    this.groups = groups;
    this.unreadFrom = aim.isLastResort ? groups.length : hasResults ? lastReply : lastReply + 1;
    const { always, usually, skills } = this.findHeld();
    this.held = new Set([...always, ...usually]);
    this.skills = skills;
    this.taskList = groups
      .flatMap(resultsOf)
      .findLast(({ meant, ok }) => ok && meant.name === TOOL.tasklist);
  }

  /** What stays, however much is hidden. */
  get leastBytes(): number {
    return this.heldBytes() + this.unreadBytes();
  }

  /** Masks all output but the freshest, or with `sparesFresh` off, all that has been read. */
  mask(sparesFresh: boolean): Masking {
    const { aim, groups, view } = this;
    const freeBytes = aim.targetBytes - this.heldBytes();
    const freshBytes = sparesFresh && !aim.isLastResort ? freeBytes * FRESH_SHARE : 0;
    const savings = groups
      .slice(0, this.tailStart(freshBytes))
      .flatMap((group) => this.savingsIn(group));
    const saved = savings.reduce((sum, { bytes }) => sum + bytes, 0);
    return { masked: savings.map(({ id }) => id), bytes: view.bytes - saved };
  }

  /** Hides the oldest groups. `reservedBytes` is for the text that will stand in their place. */
  cut(reservedBytes: number): Cut {
    const { aim, groups, held } = this;
    const freeBytes = aim.targetBytes - reservedBytes - this.heldBytes();
    const promptRoom = Math.max(
      freeBytes - this.unreadBytes(),
      (aim.targetBytes - this.heldBytes()) * PROMPT_SHARE,
    );
    const prompts = this.promptsWithin(promptRoom);
    const kept = new Set([...held, ...prompts.groups]);
    const end = this.tailStart(freeBytes - prompts.bytes, kept);
    const passed = groups.slice(0, end);
    const hidden = passed.filter((group) => !kept.has(group) && !isMarker(group));
    const masked = passed
      .filter((group) => kept.has(group))
      .flatMap((group) => this.savingsIn(group));
    const results = [...kept, ...groups.slice(end)].flatMap(resultsOf);
    return {
      hidden: hidden.map(({ id }) => id),
      masked: masked.map(({ id }) => id),
      passed,
      keepsTaskList: results.some((result) => result === this.taskList && !this.isStub(result)),
    };
  }

  private findHeld(): Held {
    const { view, aim } = this;
    const held = heldIn(view, aim.maxBytes);
    const bytes = heldBytes([...held.always, ...held.usually], view) + skillBytes(held);
    const mustLetGo = aim.isLastResort && bytes > aim.maxBytes * MAX_HELD_SHARE;
    return mustLetGo ? { ...held, usually: [], skills: new Map() } : held;
  }

  /** The newest prompts that fit. One that is too large does not keep out the older ones. */
  private promptsWithin(roomBytes: number): { groups: Group[]; bytes: number } {
    const older = this.groups.slice(0, this.unreadFrom).filter(isPrompt);
    const chosen = { groups: [] as Group[], bytes: 0 };
    for (const prompt of older.reverse()) {
      const bytes = this.keptBytes(prompt);
      if (this.held.has(prompt) || chosen.bytes + bytes > roomBytes) continue;
      chosen.groups.push(prompt);
      chosen.bytes += bytes;
    }
    return chosen;
  }

  /** Where the newest groups that fit begin. Those in `counted` are paid for, as far as they stay. */
  private tailStart(roomBytes: number, counted: ReadonlySet<Group> = new Set()): number {
    let bytes = 0;
    for (const [index, group] of [...this.groups.entries()].reverse()) {
      bytes += bytesOf([group]) - (counted.has(group) ? this.keptBytes(group) : 0);
      const isOver = bytes > roomBytes || group.kind === "summary";
      if (isOver && index < this.unreadFrom) return index + 1;
    }
    return 0;
  }

  private heldBytes(): number {
    return [...this.held].reduce((sum, group) => sum + this.keptBytes(group), 0);
  }

  private unreadBytes(): number {
    return bytesOf(this.groups.slice(this.unreadFrom).filter((group) => !this.held.has(group)));
  }

  /** Its size when it stays among hidden groups. */
  private keptBytes(group: Group): number {
    const saved = this.savingsIn(group).reduce((sum, { bytes }) => sum + bytes, 0);
    return bytesOf([group]) - saved + GAP_BYTES;
  }

  private isStub({ id }: Group | Result): boolean {
    return this.view.edits.hidden.has(id) || this.view.edits.replaced.has(id);
  }

  private savingsIn(group: Group): { id: number; bytes: number }[] {
    if (this.view.edits.pinned.has(group.id)) return [];
    const stays = (part: Group | Result): boolean =>
      part === this.taskList || this.skills.has(part) || this.isStub(part);
    const results = resultsOf(group).filter((result) => !stays(result));
    const parts = [
      { id: group.id, bytes: stays(group) ? 0 : sizeOf(group).attached - STUB_BYTES },
      ...results.map((result) => ({ id: result.id, bytes: ownBytes(result) - STUB_BYTES })),
    ];
    return parts.filter(({ bytes }) => bytes > STUB_BYTES);
  }
}
