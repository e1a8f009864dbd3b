// Goes back through the sessions until it has enough messages to choose from.
import { isMissing } from "../../platform/paths.ts";
import { matchesIn, type Block, type Place } from "./blocks.ts";
import type { Source } from "./catalog.ts";
import { mayHold, probesOfAll } from "./filter.ts";

export interface Candidate {
  source: Source;
  place: Place;
  score: number;
}

/** The search goes back in time until it has this many to choose from, in all and in one session. */
const ENOUGH = 150;
/** Of several sessions' hits, so many of each come before the rest of any. */
export const FIRST_OF_EACH = 3;

/** A session may be deleted at any moment. */
function asNothing(error: unknown): Candidate[] {
  if (isMissing(error)) return [];
  throw error;
}

/** One walk through the sessions, for messages that hold all of some terms. */
export class Sweep {
  isComplete = true;
  private readonly mayMatch: (block: Block) => boolean;
  private readonly terms: Buffer[];

  constructor(
    terms: readonly string[],
    private readonly rate: (source: Source, place: Place, line: string) => number | undefined,
    private bytesLeft = Infinity,
  ) {
    const byLength = [...new Set(terms)].sort((first, second) => second.length - first.length);
    const probes = probesOfAll(byLength);
    this.mayMatch = ({ filter }) => mayHold(filter, probes);
    this.terms = byLength.map((term) => Buffer.from(term));
  }

  async through(sources: readonly Source[], secrets: string[]): Promise<Candidate[]> {
    const found: Candidate[] = [];
    let count = 0;
    for (const source of sources) {
      this.isComplete &&= count < ENOUGH;
      if (count >= ENOUGH || this.bytesLeft <= 0) break;
      if (!source.index.blocks.some(this.mayMatch)) continue;
      const own = await source.index.mending(secrets, () => this.within(source)).catch(asNothing);
      found.push(...own);
      count += Math.min(own.length, FIRST_OF_EACH);
    }
    return found;
  }

  private within(source: Source): Candidate[] {
    const { index } = source;
    const blocks = index.blocks.filter(this.mayMatch).reverse();
    if (blocks.length === 0) return [];
    const isShown = index.shownTest();
    const found: Candidate[] = [];
    for (const content of index.contents(blocks)) {
      this.bytesLeft -= content.length;
      for (const [place, line] of matchesIn(content, this.terms).reverse()) {
        const score = isShown(place) ? this.rate(source, place, line) : undefined;
        if (score !== undefined) found.push({ source, place, score });
      }
      this.isComplete &&= found.length < ENOUGH;
      if (found.length >= ENOUGH || this.bytesLeft <= 0) break;
    }
    return found;
  }
}
