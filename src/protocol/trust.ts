// Whether a folder may configure br0agent and supply programs, as clients read it.
import { anyObject, array, boolean, object, optional, string, type Infer } from "./schema.ts";

export const PROJECT_CONFIG = ".br0agent/config.json";
/** Other clients read this file too. Its servers count as the project config's own. */
export const PROJECT_SERVERS = ".mcp.json";

export const trustViewSchema = object({
  folder: string(),
  isTrusted: boolean(),
  /** Something is being held back, and the user has not decided on it as it now stands. */
  isAsking: boolean(),
  /** It was trusted, with another config. */
  hasChanged: boolean(),
  /** The part of its config that takes trust, unexpanded. */
  config: anyObject,
  /** Its own programs that would have been used. */
  programs: array(string()),
  warning: optional(string()),
});
export type TrustView = Infer<typeof trustViewSchema>;

/** What trust would let in, for a sentence. */
export function heldBack({ config, programs }: TrustView): string {
  const keys = Object.keys(config).join(", ");
  const parts = [
    keys && `its settings for ${keys}`,
    programs.length > 0 && `its own ${programs.join(", ")}`,
  ];
  return parts.filter(Boolean).join(", and ");
}
