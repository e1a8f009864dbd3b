// The process that indexes and searches. It takes one question at a time.
import { Mutex } from "../../platform/async.ts";
import { toAppError, type ErrorCode } from "../../protocol/errors.ts";
import type { SearchResult } from "../../protocol/search.ts";
import { Catalog, type Scope } from "./catalog.ts";
import { excerptOf, type Excerpt, type Passage } from "./excerpt.ts";
import type { Hiding } from "./messages.ts";
import { search, type Query } from "./ranking.ts";

export type Question = { scope: Scope; hiding: Hiding } & ({ query: Query } | { passage: Passage });

export interface Answer {
  result?: SearchResult;
  excerpt?: Excerpt;
  failure?: { code: ErrorCode; message: string };
}

const catalog = new Catalog(String(process.argv[2]));
const turns = new Mutex();

async function answer(question: Question): Promise<Answer> {
  const { scope, hiding } = question;
  const { sources, warning } = await catalog.sources(scope, hiding.secrets);
  if ("query" in question) {
    return { result: { ...(await search(sources, question.query, hiding)), warning } };
  }
  return { excerpt: sources[0] && (await excerptOf(sources[0], question.passage, hiding)) };
}

function asFailure(error: unknown): Answer {
  const { code, message } = toAppError(error);
  return { failure: { code, message } };
}

process.on("message", (question: Question) => {
  void turns.run(async () => process.send?.(await answer(question).catch(asFailure)));
});
process.on("disconnect", () => process.exit());
// Ctrl+C in a terminal reaches this process too, and is for br0agent to act on.
process.on("SIGINT", () => {});
