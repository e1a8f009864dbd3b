import type { App } from "../../app.ts";
import { diffDetailSchema, type Diff } from "../../protocol/changes.ts";
import {
  array,
  integer,
  nonBlank,
  object,
  optional,
  refine,
  string,
  withDefault,
} from "../../protocol/schema.ts";
import { goingBackFields } from "../fields.ts";
import { route } from "../route.ts";
import { confirmedSession } from "../seat.ts";

const path = refine(nonBlank(), (text) => !text.includes("\0"), "must not hold a NUL character");
const diffQuery = object({
  path: optional(path),
  detail: withDefault(diffDetailSchema, "patches"),
});
const restoreChoice = object({
  paths: optional(refine(array(path), (all) => all.length > 0, "must not be empty")),
  hunk: optional(object({ path, index: integer(), version: optional(string()) })),
  conflicts: goingBackFields.conflicts,
});

async function shown(app: App, diff: Promise<Diff>): Promise<Diff> {
  const ready = await diff;
  const { withoutKeys } = await import("../../agent/undo/diff-view.ts");
  return withoutKeys(ready, app.settings.credentials.secrets());
}

const lookingBack = [
  route({
    method: "GET",
    path: "/api/sessions/<id>/snapshots",
    handle: async ({ id }, { app }) => (await app.fileHistory(id)).list(),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/snapshots/<number>",
    handle: async ({ id, number }, { app }) => (await app.fileHistory(id)).show(number),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/snapshots/<number>/plan",
    handle: async ({ id, number }, { app }) => (await app.fileHistory(id)).previewRestore(number),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/snapshots/<number>/diff",
    input: diffQuery,
    handle: async ({ id, number, input }, { app }) =>
      shown(app, (await app.fileHistory(id)).turnDiff(number, input)),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/diff",
    input: diffQuery,
    handle: async ({ id, input }, { app }) =>
      shown(app, (await app.fileHistory(id)).sessionDiff(input)),
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/prompts/<number>/edit-plan",
    handle: async ({ id, number }, { app }) =>
      (await app.fileHistory(id)).previewRewind(Number(number)),
  }),
];

const git = [
  route({
    method: "GET",
    path: "/api/sessions/<id>/git",
    async handle({ id }, { app }) {
      const { branchOf } = await import("../../snapshots/repositories.ts");
      return { branch: branchOf((await confirmedSession(app, id)).state.primary) ?? null };
    },
  }),
  route({
    method: "GET",
    path: "/api/sessions/<id>/git/diff",
    input: diffQuery,
    async handle({ id, input }, { app }) {
      const { uncommittedDiff } = await import("../../agent/undo/uncommitted.ts");
      const { primary } = (await confirmedSession(app, id)).state;
      const { maxFileBytes } = app.snapshots.limits;
      return shown(app, uncommittedDiff(primary, { ...input, maxFileBytes }));
    },
  }),
];

const goingBack = [
  route({
    method: "POST",
    path: "/api/sessions/<id>/restore",
    input: restoreChoice,
    handle: ({ id, input }, { app }) => app.goBack(id, (back) => back.restoreSession(input)),
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/snapshots/<number>/restore",
    input: restoreChoice,
    handle: ({ id, number, input }, { app }) =>
      app.goBack(id, (back) => back.restoreTurn(number, input)),
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/prompts/<number>/rewind",
    input: object(goingBackFields),
    handle: ({ id, number, input }, { app }) =>
      app.goBack(id, (back) => back.rewind(Number(number), input)),
  }),
  route({
    method: "POST",
    path: "/api/sessions/<id>/redo",
    input: object({ seq: optional(integer()), ...goingBackFields }),
    handle: ({ id, input }, { app }) => app.goBack(id, (back) => back.redo(input.seq, input)),
  }),
];

export const undoRoutes = [...lookingBack, ...git, ...goingBack];
