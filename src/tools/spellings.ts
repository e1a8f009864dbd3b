// The name that the model has for an MCP tool may be cleaned, cut and hashed. The user's patterns
// know it by the names in their config and in the server's own list.

export interface Spellings {
  /** These can mean nothing else. */
  own: readonly string[];
  /** These could be another server's, so they count only where a pattern restricts. */
  alike: readonly string[];
}

/** The way back from a name that was made out of others. It holds only those that differ. */
const known = new Map<string, Spellings>();

export function noteSpellings(name: string, spellings: Spellings): void {
  const isPlain = [...spellings.own, ...spellings.alike].every((one) => one === name);
  if (isPlain) known.delete(name);
  else known.set(name, spellings);
}

export function ownSpellings(name: string): readonly string[] {
  return known.get(name)?.own ?? [name];
}

export function allSpellings(name: string): readonly string[] {
  return [...ownSpellings(name), ...(known.get(name)?.alike ?? [])];
}
