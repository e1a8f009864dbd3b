// Changes to files as clients read them. docs/http-api.md is the reference.
import { array, boolean, integer, object, oneOf, optional, string, type Infer } from "./schema.ts";

const changeFields = {
  path: string(),
  change: oneOf(["created", "modified", "deleted"]),
  kind: string(),
};
const changeViewSchema = object(changeFields);
export type ChangeView = Infer<typeof changeViewSchema>;

const gapsSchema = array(object({ path: string(), reason: string(), message: string() }));
export const conflictsSchema = array(object({ path: string(), reason: string() }));
export const CONFLICT_REASONS = new Map([
  ["changed_since", "changed by hand since"],
  ["edited_between", "holds an edit made by hand"],
  ["unknown_author", "may be somebody else's change"],
  ["only_copy", "may be the only copy"],
]);

const counts = { added: integer(), removed: integer() };

export const editDetailsSchema = object({
  path: string(),
  ...counts,
  patch: string(),
  isCut: boolean(),
});
export type EditDetails = Infer<typeof editDetailsSchema>;

const planFields = {
  /** What going back does to each path. */
  files: array(changeViewSchema),
  conflicts: conflictsSchema,
  gaps: gapsSchema,
};
export const planSchema = object(planFields);
export type PlanView = Infer<typeof planSchema>;

export const outcomeSchema = object({
  ...planFields,
  seq: integer(),
  /** Nothing was left out: no gap, and no conflict kept. */
  complete: boolean(),
});
export type Outcome = Infer<typeof outcomeSchema>;

export const turnListSchema = object({
  turns: array(
    object({
      turn: integer(),
      promptSeq: integer(),
      files: array(changeViewSchema),
      uncertain: array(changeViewSchema),
      gaps: gapsSchema,
    }),
  ),
  failed: array(object({ turn: integer(), promptSeq: integer(), error: string() })),
  /** The restore or rewind that a redo would take back. */
  redoSeq: optional(integer()),
});
export type TurnList = Infer<typeof turnListSchema>;

const fileDiffSchema = object({
  ...changeFields,
  ...counts,
  folder: string(),
  /** Differs when either side does. */
  version: string(),
  uncertain: boolean(),
  isBinary: boolean(),
  hunkCount: integer(),
  patch: string(),
  /** The file, or these of its hunks, are on disk as they were before. */
  isReverted: boolean(),
  revertedHunks: array(integer()),
  /** The new version, when it was asked for. */
  text: optional(string()),
});
export type FileDiff = Infer<typeof fileDiffSchema>;

export const diffSchema = object({
  files: array(fileDiffSchema),
  patch: string(),
  gaps: gapsSchema,
  missingTurns: array(integer()),
});
export type Diff = Infer<typeof diffSchema>;

export const diffDetailSchema = oneOf(["counts", "patches", "texts"]);
export type DiffDetail = Infer<typeof diffDetailSchema>;
