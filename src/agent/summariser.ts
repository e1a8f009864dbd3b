// Asks a model, with no tools, for the summary that will stand in place of hidden groups.
import type { Profile } from "../config/models.ts";
import type { Budget } from "../context/budget.ts";
import { authorOf } from "../context/edits.ts";
import { resultsOf, weigh, type Group, type Result } from "../context/groups.ts";
import { summaryInstructions, summarySource } from "../context/summary.ts";
import { BYTES_PER_TOKEN } from "../protocol/text.ts";
import type { Usage } from "../protocol/usage.ts";
import { RequestFailure, type TimedReply } from "../providers/client.ts";
import type { ModelRequest } from "../providers/provider.ts";
import { withoutThinking } from "../providers/thinking.ts";
import type { Requests } from "./requests.ts";
import type { Services } from "./services.ts";

export interface SummaryJob {
  groups: readonly Group[];
  maxTokens: number;
  /** The session's own. */
  budget: Budget;
  signal: AbortSignal;
}

export interface Summary {
  text?: string;
  usage?: Usage;
  problem?: string;
}

const WORDS_PER_TOKEN = 0.5;
/** Of the window. The rest is for the reply, for thoughts that cannot be turned off, and for error. */
const SOURCE_SHARE = 0.6;
/** More than this is slow to read, and makes no better a summary of this size. */
const MAX_SOURCE_TOKENS = 60_000;
const ATTEMPTS_TO_FIT = 3;
const TOLERATED_EXCESS = 4;
const CALL_AS_TEXT = /^<(tool_call|function)\b/m;
const APOLOGY = /^(I('m| am) sorry|Sorry|I can(not|['’]t))\b/i;
/** Shorter than this, an apology is a refusal, and a text that was cut off says nothing yet. */
const MIN_TELLING_LENGTH = 200;

/** An output that a compaction has masked is read whole. An edit of one is respected. */
function outputReader({ conversation }: Requests): (result: Result) => string {
  const { hidden, replaced } = conversation.view.edits;
  const originals = new Map(
    conversation.groups.flatMap(resultsOf).map(({ id, text }) => [id, text]),
  );
  return ({ id, text }) => {
    const edit = hidden.get(id) ?? replaced.get(id);
    return (edit && authorOf(edit) === "compaction" && originals.get(id)) || text;
  };
}

function sourceBytes(profile: Profile, requests: Requests, budget: Budget): number {
  const isOwn = profile.modelKey === requests.profile.modelKey;
  const window = isOwn ? budget.usableTokens : profile.contextLength;
  const tokens = Math.min(window * SOURCE_SHARE, MAX_SOURCE_TOKENS);
  return isOwn ? budget.bytesIn(tokens) : tokens * BYTES_PER_TOKEN;
}

/** A small model may never stop, and not every backend takes an output limit, so we hang up. */
async function askBriefly(
  { client, settings }: Services,
  folder: string,
  request: ModelRequest,
  { maxTokens, signal }: SummaryJob,
): Promise<TimedReply> {
  const enough = new AbortController();
  const stop = (): void => enough.abort();
  signal.addEventListener("abort", stop);
  try {
    return await client.ask(request, {
      attempts: settings.config(folder).agent.retryLimit,
      signal: signal.aborted ? signal : enough.signal,
      onPiece(_kind, _text, { text }) {
        if (text.length > TOLERATED_EXCESS * maxTokens * BYTES_PER_TOKEN) stop();
      },
    });
  } finally {
    signal.removeEventListener("abort", stop);
  }
}

function summaryOf({ text: answer, usage, isCutOff }: TimedReply): Summary {
  const text = answer.trim();
  const saysNothing =
    text === "" || (text.length < MIN_TELLING_LENGTH && (isCutOff || APOLOGY.test(text)));
  const isSummary = !saysNothing && !CALL_AS_TEXT.test(text);
  return isSummary ? { text, usage } : { usage, problem: "The model did not write a summary." };
}

export async function writeSummary(
  services: Services,
  requests: Requests,
  job: SummaryJob,
): Promise<Summary> {
  const { groups, maxTokens, budget } = job;
  const profile = withoutThinking(
    services.settings.sideProfile("summaryModelId") ?? requests.profile,
  );
  const system = summaryInstructions(Math.round(maxTokens * WORDS_PER_TOKEN));
  const outputOf = outputReader(requests);
  const maxOutput = profile.maxOutput && Math.min(profile.maxOutput, Math.ceil(budget.window / 4));
  let roomBytes = sourceBytes(profile, requests, budget) - weigh(system);
  for (let attempt = 1; ; attempt++) {
    const text = summarySource(groups, outputOf, roomBytes);
    const messages = [{ role: "user", text } as const];
    const request = {
      profile,
      sessionId: requests.session.id,
      system,
      tools: [],
      isAside: true,
      messages,
      maxOutput,
    };
    try {
      return summaryOf(await askBriefly(services, requests.session.state.primary, request, job));
    } catch (error) {
      if (!(error instanceof RequestFailure)) throw error;
      if (!error.overflow || attempt === ATTEMPTS_TO_FIT) return { problem: error.message };
      const { window = 0, input = budget.tokensIn(weigh(text)) } = error.overflow;
      roomBytes = weigh(text) * SOURCE_SHARE * (window > 0 && input > window ? window / input : 1);
    }
  }
}
