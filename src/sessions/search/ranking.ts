// Finds the messages that hold every word of a query, and puts the best first.
import { escapeRegExp } from "../../platform/glob.ts";
import type { Hit, MessageKind, SearchResult } from "../../protocol/search.ts";
import { asBytes, type Place } from "./blocks.ts";
import type { Source } from "./catalog.ts";
import { wordsOfQuery } from "./folding.ts";
import { hide, type Hiding } from "./messages.ts";
import { Snippets } from "./snippet.ts";
import { FIRST_OF_EACH, Sweep, type Candidate } from "./sweep.ts";

export interface Query {
  text: string;
  limit: number;
  snippetLength: number;
  /** The end of the asker's own session, which it has just read. */
  except?: { sessionId: string; fromSeq: number };
}

const MAX_PHRASE_BYTES = 8 * 1024 * 1024;

const PHRASE_SCORE = 8;
const WHOLE_WORDS_SCORE = 4;
const KIND_SCORES: Record<MessageKind, number> = {
  prompt: 3,
  answer: 2,
  summary: 2,
  call: 1,
  error: 1,
  reasoning: 0,
  result: 0,
};

/** Alphabets take one or two bytes a letter. Chinese, which has no spaces to go by, takes three. */
function wholeWord(word: string): RegExp {
  const letter = String.raw`(?:[a-z\d]|[\xc3-\xdf][\x80-\xbf])`;
  const text = escapeRegExp(word);
  // The word goes first, so that the engine looks behind only where it has found it.
  return new RegExp(String.raw`${text}(?![a-z\d\xc3-\xdf])(?<!${letter}${text})`);
}

function scorer(words: readonly string[]): (place: Place, line: string) => number {
  const phrase = words.join(" ");
  const wholeWords = words.map(wholeWord);
  return ({ kind }, line) =>
    KIND_SCORES[kind] +
    (line.includes(phrase) ? PHRASE_SCORE : 0) +
    (wholeWords.every((pattern) => pattern.test(line)) ? WHOLE_WORDS_SCORE : 0);
}

/** Equals keep their order, which is latest first. */
function bestFirst(candidates: Candidate[]): Candidate[] {
  return candidates.sort((first, second) => second.score - first.score);
}

/** Without repeats, and so that one long session does not crowd out the others. */
function inOrder(candidates: Candidate[]): Candidate[] {
  const taken = new Map<Source, Set<number>>();
  const [firsts, others]: [Candidate[], Candidate[]] = [[], []];
  for (const candidate of bestFirst(candidates)) {
    const seqs = taken.get(candidate.source) ?? new Set();
    if (seqs.has(candidate.place.seq)) continue;
    taken.set(candidate.source, seqs.add(candidate.place.seq));
    (seqs.size <= FIRST_OF_EACH ? firsts : others).push(candidate);
  }
  return firsts.concat(others);
}

function hitOf({ source, place }: Candidate, snippets: Snippets, hiding: Hiding): Hit | undefined {
  const { index, title, chatId } = source;
  const message = index.message(place, hiding);
  const shown = message && snippets.of(message.text);
  if (!shown) return undefined;
  const { seq, kind, at } = message;
  return {
    sessionId: index.id,
    seq,
    ...shown,
    kind,
    at,
    title: hide(title, hiding),
    chatId,
  };
}

export async function search(
  sources: readonly Source[],
  { text, limit, snippetLength, except }: Query,
  hiding: Hiding,
): Promise<SearchResult> {
  const words = wordsOfQuery(text);
  if (words.length === 0) return { hits: [], hasMore: false };
  const score = scorer(words.map(asBytes));
  function rate({ index }: Source, place: Place, line: string): number | undefined {
    const isOwn = index.id === except?.sessionId && place.seq >= except.fromSeq;
    return isOwn ? undefined : score(place, line);
  }
  const sweep = new Sweep(words, rate);
  let candidates = await sweep.through(sources, hiding.secrets);
  if (!sweep.isComplete && words.length > 1) {
    // Common words end the first sweep early, and the very phrase may lie further back.
    const forPhrase = new Sweep([words.join(" ")], rate, MAX_PHRASE_BYTES);
    candidates = candidates.concat(await forPhrase.through(sources, hiding.secrets));
  }
  const snippets = new Snippets(words, snippetLength);
  const hits: Hit[] = [];
  for (const candidate of inOrder(candidates)) {
    const hit = hitOf(candidate, snippets, hiding);
    if (hit && hits.length === limit) return { hits, hasMore: true };
    if (hit) hits.push(hit);
  }
  return { hits, hasMore: !sweep.isComplete && hits.length > 0 };
}
