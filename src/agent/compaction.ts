// One compaction: mask old output, and if that is not enough, put a summary in place of the oldest groups.
import type { Budget } from "../context/budget.ts";
import { CompactionPlan, type Cut } from "../context/compaction-plan.ts";
import { isMarker, weigh } from "../context/groups.ts";
import { fitSummary, recapOf } from "../context/summary.ts";
import type { Entry } from "../protocol/records.ts";
import { describeTasks } from "../tools/tasks.ts";
import type { Requests } from "./requests.ts";
import type { Services } from "./services.ts";
import { writeSummary } from "./summariser.ts";

export type Divider = Entry<"transcript_divider">;
type Change = Pick<
  Divider,
  "hidden" | "masked" | "summary" | "recap" | "taskList" | "problem" | "usage"
>;

export interface Occasion {
  trigger: Divider["trigger"];
  /** Makes no model call, and spares nothing that can go. */
  isLastResort?: boolean;
  signal: AbortSignal;
}

export interface Compacted {
  /** Undefined when nothing could be freed. */
  divider?: Divider;
  problem?: string;
}

/** Of what the target leaves free. */
const SUMMARY_SHARE = 0.3;
const MAX_SUMMARY_TOKENS = 2000;
const MIN_SUMMARY_TOKENS = 100;
const HEADING_BYTES = 150;
const RECAP_BYTES = 400;
/** Of the span: what a summary must gain on masking to be worth its wait, and what masking may leave. */
const WORTHWHILE_SHARE = 0.15;
const TOLERABLE_SHARE = 0.75;

class Compaction {
  private readonly budget: Budget;
  /** What there is to share out, beyond what is held. On request that may be far less than the room. */
  private readonly spanBytes: number;
  private readonly targetBytes: number;
  private readonly plan: CompactionPlan;

  constructor(
    private readonly services: Services,
    private readonly requests: Requests,
    private readonly occasion: Occasion,
  ) {
    const { view } = requests.conversation;
    const { budget } = requests.frame();
    const { settings } = budget.facts;
    const { target } = settings[settings.mode];
    const usedBytes = Math.min(budget.roomBytes, view.bytes);
    this.budget = budget;
    this.spanBytes = Math.max(0, usedBytes - budget.heldBytes);
    // Where what is held takes most of the target, something is still left for the rest.
    this.targetBytes = Math.max(usedBytes * target, this.heldAnd(target / 2));
    const aim = { targetBytes: this.targetBytes, maxBytes: budget.maxBytes };
    this.plan = new CompactionPlan(view, { ...aim, isLastResort: occasion.isLastResort ?? false });
  }

  async run(): Promise<Compacted> {
    const change = await this.choose();
    const { budget, occasion } = this;
    const { conversation } = this.requests;
    const tokensBefore = budget.requestTokens(conversation.view.bytes);
    const facts = {
      kind: "compaction",
      mode: budget.facts.settings.mode,
      trigger: occasion.trigger,
    } as const;
    const draft: Divider = {
      type: "transcript_divider",
      ...facts,
      ...change,
      kept: 0,
      tokensBefore,
      tokens: 0,
    };
    const after = conversation.preview(draft);
    const tokens = budget.requestTokens(after.bytes);
    const kept = after.shown.filter((group) => !isMarker(group)).length;
    const isWorthIt = tokens < tokensBefore && !occasion.signal.aborted;
    return { divider: isWorthIt ? { ...draft, kept, tokens } : undefined, problem: change.problem };
  }

  private heldAnd(shareOfSpan: number): number {
    return this.budget.heldBytes + this.spanBytes * shareOfSpan;
  }

  private async choose(): Promise<Change> {
    const { isLastResort } = this.occasion;
    if (this.budget.facts.settings.mode === "cyclic" && !isLastResort) return this.drop();
    const { masked, bytes } = this.plan.mask(true);
    const enoughBytes = isLastResort
      ? Math.min(this.heldAnd(1), this.budget.maxBytes)
      : this.targetBytes;
    if (bytes <= enoughBytes && masked.length > 0) return { hidden: [], masked };
    return isLastResort ? this.drop() : this.summarise();
  }

  private async summarise(): Promise<Change> {
    const { budget, occasion } = this;
    const share = budget.tokensIn((this.targetBytes - budget.heldBytes) * SUMMARY_SHARE);
    const maxTokens = Math.max(MIN_SUMMARY_TOKENS, Math.min(share, MAX_SUMMARY_TOKENS));
    const maxBytes = budget.bytesIn(maxTokens);
    const cut = this.cut(maxBytes);
    const { masked, bytes } = this.plan.mask(false);
    const masking = { hidden: [], masked };
    if (cut.hidden.length === 0 || bytes <= this.enoughBytes(maxBytes)) return masking;
    const job = { groups: cut.passed, maxTokens, budget, signal: occasion.signal };
    const { text, usage, problem } = await writeSummary(this.services, this.requests, job);
    if (text) return { ...this.changeOf(cut, { summary: fitSummary(text, maxBytes) }), usage };
    const mayKeepAll = occasion.trigger === "request" || bytes <= this.heldAnd(TOLERABLE_SHARE);
    return { ...(mayKeepAll ? masking : this.drop()), problem, usage };
  }

  /** What masking must reach. It is more than the target where even a summary would miss that. */
  private enoughBytes(summaryBytes: number): number {
    const leastBytes = this.plan.leastBytes + summaryBytes;
    if (leastBytes <= this.targetBytes) return this.targetBytes;
    return Math.min(leastBytes + this.spanBytes * WORTHWHILE_SHARE, this.heldAnd(TOLERABLE_SHARE));
  }

  /** An earlier summary stays, as far as it fits. */
  private drop(): Change {
    const earlier = this.requests.conversation.view.edits.cuts.at(-1)?.summary;
    const maxBytes = Math.max(
      this.budget.bytesIn(MIN_SUMMARY_TOKENS),
      (this.targetBytes - this.budget.heldBytes) / 2,
    );
    const summary = earlier && fitSummary(earlier, maxBytes);
    const cut = this.cut(weigh(summary) + RECAP_BYTES);
    const { conversation } = this.requests;
    const { groups, view } = conversation;
    const hidden = new Set(cut.hidden);
    const dropped = groups.filter(
      ({ id }) => hidden.has(id) || view.edits.hidden.get(id)?.type === "transcript_divider",
    );
    const recap = recapOf(dropped, conversation.deedsUpTo(dropped), RECAP_BYTES);
    return this.changeOf(cut, { summary, recap });
  }

  private cut(textBytes: number): Cut {
    return this.plan.cut(HEADING_BYTES + textBytes + weigh(this.taskList()));
  }

  private changeOf(
    { hidden, masked, keepsTaskList }: Cut,
    texts: Pick<Change, "summary" | "recap">,
  ): Change {
    if (hidden.length === 0) return { hidden, masked };
    return { hidden, masked, ...texts, taskList: keepsTaskList ? undefined : this.taskList() };
  }

  private taskList(): string | undefined {
    return describeTasks(this.requests.session.state.tasks) || undefined;
  }
}

/** For the holder of the lock. Every open page is told while it lasts, and gets its divider. */
export async function compact(
  services: Services,
  requests: Requests,
  occasion: Occasion,
): Promise<Compacted> {
  const { session } = requests;
  session.feed.send({ type: "compacting", isActive: true });
  try {
    const compacted = await new Compaction(services, requests, occasion).run();
    if (compacted.divider) session.append(compacted.divider);
    // A sub-agent's report is made from all of its steps, of which its limits allow few.
    if (!session.state.charter) requests.conversation.shedIfDue();
    return compacted;
  } finally {
    session.feed.send({ type: "compacting", isActive: false });
  }
}
