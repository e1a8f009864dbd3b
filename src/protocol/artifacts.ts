// Named versions of generated files. docs/artifacts.md is the reference.
import { array, boolean, integer, number, object, oneOf, optional } from "./schema.ts";
import { refine, string, type Infer } from "./schema.ts";

export const MAX_ARTIFACT_NAME_LENGTH = 120;
const MAX_VERSION = 1e9;

/** Controls, halves of a character, and the marks that can make a name read backwards. */
const isUnfit = (name: string): boolean => /[\p{Cc}\p{Cs}\p{Bidi_Control}]/u.test(name);

export function isArtifactName(name: string): boolean {
  const fits = name.length > 0 && name.length <= MAX_ARTIFACT_NAME_LENGTH;
  return fits && name === name.trim() && !isUnfit(name);
}

const contentFields = {
  hash: string(),
  bytes: integer(),
  kind: oneOf(["text", "markdown", "html", "svg", "image", "binary"]),
  /** The file that it was taken from. */
  path: optional(string()),
};
const contentSchema = object(contentFields);
export type ArtifactContent = Infer<typeof contentSchema>;
export type ArtifactKind = ArtifactContent["kind"];

const placeFields = {
  name: refine(string(), isArtifactName, "must be one short line"),
  version: integer({ min: 1, max: MAX_VERSION }),
};
export const artifactPlaceSchema = object(placeFields);
export type ArtifactPlace = Infer<typeof artifactPlaceSchema>;

/** A version with no content has been deleted. It stays, so that its number is never used again. */
export const artifactFields = { ...placeFields, content: optional(contentSchema) };

export const artifactSlotSchema = object({ ...artifactFields, at: number() });
export type ArtifactSlot = Infer<typeof artifactSlotSchema>;

const versionSchema = object({ ...placeFields, ...contentFields, at: number() });
export type ArtifactVersion = Infer<typeof versionSchema>;

export const artifactListSchema = object({ versions: array(versionSchema) });

export const artifactDiffSchema = object({
  patch: string(),
  added: integer(),
  removed: integer(),
  isCut: boolean(),
});
export type ArtifactDiff = Infer<typeof artifactDiffSchema>;

export function isSamePlace(first: ArtifactPlace, second: ArtifactPlace): boolean {
  return first.name === second.name && first.version === second.version;
}

/** Oldest first. */
export function keptVersions(slots: readonly ArtifactSlot[]): ArtifactVersion[] {
  return slots.flatMap(({ content, ...slot }) => (content ? [{ ...slot, ...content }] : []));
}

export function nextVersion(slots: readonly ArtifactPlace[], name: string): number {
  const taken = slots.filter((slot) => slot.name === name);
  return taken.reduce((highest, { version }) => Math.max(highest, version), 0) + 1;
}

export function hasText(kind: ArtifactKind): boolean {
  return kind !== "image" && kind !== "binary";
}
