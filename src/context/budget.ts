// How a window is shared out between the fixed text, the conversation and the reply.
import type { Config } from "../config/config.ts";
import { BYTES_PER_TOKEN } from "../protocol/text.ts";
import { heldBytes, heldIn, skillBytes } from "./held.ts";
import type { View } from "./view.ts";

export interface BudgetFacts {
  window: number;
  maxOutput: number | undefined;
  /** Real tokens for each estimated one. */
  scale: number;
  fixedBytes: number;
  settings: Config["context"];
  /** The size of a request that the backend has refused although it seemed to fit. */
  refusedBytes?: number;
}

/** However low the threshold is set, this much is left beside what must be kept. */
const MIN_FREE_TOKENS = 500;
const MIN_RESULT_BYTES = 300;
/** Of what is free: what one result may take, and what all the results of one reply may. */
const RESULT_SHARE = 0.2;
const ROUND_SHARE = 0.6;
const ESTIMATE_MARGIN = 1.03;

export class Budget {
  readonly window: number;
  readonly fixedTokens: number;
  /** A request above this is not sent, since it would leave the reply no room. */
  readonly ceiling: number;
  /** A request above this is compacted first. */
  readonly threshold: number;
  /** What a compaction does not free, and of that, what not even a last resort does. */
  readonly heldBytes: number;
  readonly alwaysHeldBytes: number;

  constructor(
    readonly facts: BudgetFacts,
    view: View,
  ) {
    const { window, maxOutput = window / 8, settings } = facts;
    const replyTokens = Math.min(maxOutput, window / 4);
    this.window = window;
    this.fixedTokens = this.tokensIn(facts.fixedBytes);
    this.ceiling = Math.floor(window - Math.min(replyTokens, window / 16));
    const held = heldIn(view, this.maxBytes);
    this.alwaysHeldBytes = heldBytes(held.always, view);
    this.heldBytes = this.alwaysHeldBytes + heldBytes(held.usually, view) + skillBytes(held);
    const wanted = Math.min(
      settings.compactAt * this.usableTokens,
      settings.compactAtTokens || Infinity,
      window - replyTokens,
    );
    const least = this.requestTokens(this.heldBytes) + MIN_FREE_TOKENS;
    this.threshold = Math.floor(Math.min(this.ceiling, Math.max(wanted, least)));
  }

  /** The window, or less where the backend has refused less. */
  get usableTokens(): number {
    return Math.min(this.window, this.tokensIn(this.facts.refusedBytes ?? Infinity));
  }

  /** What the conversation may take before it is compacted. */
  get roomBytes(): number {
    return this.bytesIn(this.threshold - this.fixedTokens);
  }

  /** What it may take at the very most. */
  get maxBytes(): number {
    return this.bytesIn(this.ceiling - this.fixedTokens);
  }

  tokensIn(bytes: number): number {
    return Math.ceil((bytes * this.facts.scale) / BYTES_PER_TOKEN);
  }

  bytesIn(tokens: number): number {
    return Math.max(0, Math.floor((tokens * BYTES_PER_TOKEN) / this.facts.scale));
  }

  /** The size of a whole request whose conversation has this many bytes. */
  requestTokens(conversationBytes: number): number {
    return this.tokensIn(this.facts.fixedBytes + conversationBytes);
  }

  resultBytes(callCount = 1): number {
    const share = Math.min(RESULT_SHARE, ROUND_SHARE / callCount);
    return Math.max(MIN_RESULT_BYTES, Math.floor((this.roomBytes - this.heldBytes) * share));
  }

  /** Some backends refuse a request whose prompt and output limit together pass the window. */
  outputLimit(conversationBytes: number): number | undefined {
    const { maxOutput } = this.facts;
    const left = this.window - Math.ceil(this.requestTokens(conversationBytes) * ESTIMATE_MARGIN);
    return maxOutput && Math.min(maxOutput, Math.max(left, this.window - this.ceiling));
  }
}
