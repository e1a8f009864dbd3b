// What the page shows of an edit. The model gets none of it.
import { isBinary, readableText } from "../../platform/text-encoding.ts";
import { unifiedDiff } from "../../platform/unified-diff.ts";
import type { EditDetails } from "../../protocol/changes.ts";

/** Beyond this, comparing would slow the round. The Changes panel still has the diff. */
const MAX_COMPARED_BYTES = 500_000;
const MAX_PATCH_LENGTH = 8000;
const MAX_PREVIEW_LENGTH = 100_000;
const NOTHING = Buffer.alloc(0);

export function editDetails(
  path: string,
  before: Buffer = NOTHING,
  after: Buffer,
  maxLength = MAX_PATCH_LENGTH,
): EditDetails | undefined {
  const canCompare = (bytes: Buffer): boolean =>
    bytes.length <= MAX_COMPARED_BYTES && !isBinary(bytes);
  if (!canCompare(before) || !canCompare(after)) return undefined;
  const { text, added, removed } = unifiedDiff(readableText(before), readableText(after));
  return shortened({ path, added, removed, patch: text, isCut: false }, maxLength);
}

export function shortened(details: EditDetails, maxLength = MAX_PATCH_LENGTH): EditDetails {
  const patch = details.patch.slice(0, details.patch.lastIndexOf("\n", maxLength) + 1);
  return { ...details, patch, isCut: details.isCut || patch.length < details.patch.length };
}

/** For an approval. What cannot be compared is marked as cut, so that the user is told. */
export function editPreview(path: string, before: Buffer | undefined, after: Buffer): EditDetails {
  const details = editDetails(path, before, after, MAX_PREVIEW_LENGTH);
  return details ?? { path, added: 0, removed: 0, patch: "", isCut: true };
}
