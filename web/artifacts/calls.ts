// The Artifacts tab's calls to the server.
import { fileTextSchema } from "../../src/protocol/api.ts";
import { artifactDiffSchema, artifactListSchema } from "../../src/protocol/artifacts.ts";
import type { ArtifactPlace } from "../../src/protocol/artifacts.ts";
import { anyObject } from "../../src/protocol/schema.ts";
import { call, withQuery } from "../server/api.ts";

const base = (sessionId: string): string => `sessions/${encodeURIComponent(sessionId)}/artifacts`;

function pathOf(sessionId: string, view: string, { name, version }: ArtifactPlace): string {
  return withQuery(`${base(sessionId)}/${view}`, { name, version });
}

export const calls = {
  list: (sessionId: string) => call("GET", base(sessionId), artifactListSchema),
  text: (sessionId: string, place: ArtifactPlace) =>
    call("GET", pathOf(sessionId, "text", place), fileTextSchema),
  diff: (sessionId: string, place: ArtifactPlace, from: number) =>
    call("GET", `${pathOf(sessionId, "diff", place)}&from=${from}`, artifactDiffSchema),
  delete: (sessionId: string, name: string, version?: number) =>
    call("DELETE", withQuery(base(sessionId), { name, version }), anyObject),
  url: (sessionId: string, view: "download" | "page", place: ArtifactPlace) =>
    `/api/${pathOf(sessionId, view, place)}`,
};
