import { keptVersions } from "../protocol/artifacts.ts";
import type { Cut } from "../protocol/records.ts";
import { forkSession } from "../sessions/fork.ts";
import type { Session } from "../sessions/session.ts";
import { Keeper, type Stores } from "./keeper.ts";

/** The fork holds the content for itself from its first moment, so it can outlive its parent. */
export function forkWithArtifacts(stores: Stores, parent: Session, cut?: Cut): Promise<Session> {
  const id = stores.sessions.newId();
  const fork = (): Promise<Session> => forkSession(stores.sessions, parent, cut, id);
  const held = keptVersions(parent.state.artifacts).map(({ hash }) => [hash, undefined] as const);
  return held.length > 0 ? new Keeper(stores).keep(id, new Map(held), fork) : fork();
}
