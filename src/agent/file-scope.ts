// Where one run's file tools may go.
import { rememberingLast } from "../platform/memo.ts";
import { displayPath, isInside, resolveLinks } from "../platform/paths.ts";
import type { TurnSnapshot } from "../snapshots/turn.ts";
import type { FileScope } from "../tools/files/project-files.ts";
import type { SessionContext } from "./services.ts";
import { shelfAt } from "./skills.ts";

/** Why this session may not change a file, though others might. */
function objectionTo(file: string, { services, session }: SessionContext): string | undefined {
  const { id, charter, primary } = session.state;
  if (charter?.paths && !charter.paths.some((path) => isInside(path, file))) {
    const given = charter.paths.map((path) => displayPath(primary, path)).join(", ");
    return `is not among the paths that you were given (${given})`;
  }
  const rival = services.reservations.rivalFor({ chatId: charter?.chatId ?? id, id }, file);
  return rival && `is reserved by ${rival.name}, until that releases it or ends`;
}

function isOfUsersSkill(file: string, { services, session }: SessionContext): boolean {
  const skills = shelfAt(session.state, services.settings)?.skills ?? [];
  return skills.some(
    (skill) => skill.source === "user" && (file === skill.file || isInside(skill.folder, file)),
  );
}

export function scopeOf(context: SessionContext, snapshot: TurnSnapshot): FileScope {
  const { settings, snapshots, sessions } = context.services;
  const { folders, primary } = context.session.state;
  const ownFiles = (): string[] =>
    [...settings.ownFiles(), sessions.folder, snapshots.limits.dir].map((file) =>
      resolveLinks(file),
    );
  return {
    folders: folders.map((folder) => resolveLinks(folder)),
    primary: resolveLinks(primary),
    userRulesFile: resolveLinks(settings.config().userRulesPath),
    isOfUsersSkill: (file) => isOfUsersSkill(file, context),
    ownFiles: rememberingLast(ownFiles),
    seen: context.conversation.files.hashes,
    store: snapshots,
    snapshot,
    objectionTo: (file) => objectionTo(file, context),
  };
}
