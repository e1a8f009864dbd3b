// Orders short texts by the words that they share with a query. A rare word counts for more.

/** These scripts put no spaces between words, so each pair of characters stands for one. */
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
const PIECE = new RegExp(`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, "gu");
const HUMP = /(?<=\p{Ll})(?=\p{Lu})/gu;
const LATIN_ACCENT = /(?<=[a-z])\p{M}+/gu;
const ENDING = /(?<=...)(ing|ed|es|e|(?<!s)s)$/;
/** Enough to tell words apart, and few enough that "deployment" meets "deploy" in any language. */
const STEM_LENGTH = 6;
const MAX_QUERY_LENGTH = 4000;
/** Of the best score. Below it, a text has only a common word of the query. */
const MIN_SHARE = 0.3;

const FILLERS = new Set(
  `about after all also always am an and any are as at be been before but by can could did do does
  don each for from get had has have he her here his how if in into is it its just let like ll make
  may me more must my need never no not now of on one only or our out please re she should so some
  than that the their them then there these they this to up us use used uses using ve want was we
  were what when where which who why will with would you your
  al com con da das de del dem den der des die du ein eine el em en es est et ich il ist la las le
  les los mit nicht os para pas por pour que qui se um un una und une von zu
  на не по что это как для 我们 这个 一个 什么 怎么 使用 可以 ます です して`.split(/\s+/),
);

function pairsIn(run: string): string[] {
  const characters = Array.from(run);
  return characters.length === 1
    ? characters
    : characters.slice(1).map((next, at) => characters[at] + next);
}

function stemsOf(piece: string): string[] {
  const words = [piece, ...piece.split(HUMP)].map((word) =>
    word.toLowerCase().normalize("NFD").replace(LATIN_ACCENT, "").normalize("NFC"),
  );
  return words
    .filter((word) => word.length > 1 && !FILLERS.has(word))
    .map((word) =>
      word
        .replace(ENDING, "")
        .replace(/(.)\1$/, "$1")
        .slice(0, STEM_LENGTH),
    );
}

function termsOf(text: string): Set<string> {
  const terms = [...text.normalize("NFKC").matchAll(PIECE)].flatMap(([piece, run]) =>
    run ? pairsIn(run).filter((pair) => !FILLERS.has(pair)) : stemsOf(piece),
  );
  return new Set(terms);
}

/** Only those that bear on the query, best first. Of equals, the later comes first. */
export function byWords<Item>(
  items: readonly Item[],
  query: string,
  textOf: (item: Item) => string,
): Item[] {
  const wanted = termsOf(query.slice(0, MAX_QUERY_LENGTH));
  const matched = items.map((item) => {
    const terms = [...termsOf(textOf(item))];
    return { item, size: terms.length, shared: terms.filter((term) => wanted.has(term)) };
  });
  const counts = new Map<string, number>();
  for (const term of matched.flatMap(({ shared }) => shared)) {
    counts.set(term, (counts.get(term) ?? 0) + 1);
  }
  const rarity = (term: string): number => Math.log(1 + items.length / (counts.get(term) ?? 1));
  const scored = matched
    .filter(({ shared }) => shared.length > 0)
    .map(({ item, size, shared }) => {
      const sum = shared.reduce((total, term) => total + rarity(term), 0);
      return { item, score: sum / Math.log(size + 8) };
    })
    .reverse()
    .sort((first, second) => second.score - first.score);
  const least = (scored[0]?.score ?? 0) * MIN_SHARE;
  return scored.filter(({ score }) => score >= least).map(({ item }) => item);
}
