// The names of the project's files, fetched when first wanted and kept for a moment.
import { currentWorkspace, typedFolder, type PageState } from "../state/page-state.ts";
import { api, type Query } from "./api.ts";

const FRESH_MS = 10_000;

let latest: { key: string; at: number; files: Promise<string[]> } | undefined;

/** The open session, or else the folder that a new one would have. */
export function placeQuery(state: PageState): Query {
  const { sessionId } = state;
  return sessionId
    ? { sessionId }
    : { folder: currentWorkspace(state)?.primary ?? typedFolder(state) };
}

/** Empty where the folder cannot be read. Sending a prompt there says why. */
export function projectFiles(state: PageState): Promise<string[]> {
  const query = placeQuery(state);
  const key = JSON.stringify([query, state.fileVersion]);
  if (latest?.key !== key || Date.now() - latest.at > FRESH_MS) {
    latest = {
      key,
      at: Date.now(),
      files: api.files(query).then(
        ({ files }) => files,
        () => [],
      ),
    };
  }
  return latest.files;
}
