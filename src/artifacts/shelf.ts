// One chat's artifacts: save, find, read and delete.
import { isArtifactName, keptVersions, nextVersion } from "../protocol/artifacts.ts";
import { MAX_ARTIFACT_NAME_LENGTH, type ArtifactVersion } from "../protocol/artifacts.ts";
import { AppError } from "../protocol/errors.ts";
import { clip, listSome } from "../protocol/text.ts";
import type { Session } from "../sessions/session.ts";
import { describeContent, requireRoom, requireSize } from "./content.ts";
import { Keeper, type Stores } from "./keeper.ts";

const NAMED_AT_MOST = 20;

export interface Saved {
  saved: ArtifactVersion;
  /** False when the latest version held just this already. */
  isNew: boolean;
}

export class Shelf {
  private constructor(
    private readonly chat: Session,
    private readonly keeper: Keeper,
  ) {}

  /** A sub-agent's artifacts are its chat's, so they outlast it. */
  static async of(stores: Stores, sessionId: string): Promise<Shelf> {
    const session = await stores.sessions.open(sessionId);
    const chatId = session.state.charter?.chatId;
    return new Shelf(chatId ? await stores.sessions.open(chatId) : session, new Keeper(stores));
  }

  /** Oldest first. */
  list(): ArtifactVersion[] {
    return keptVersions(this.chat.state.artifacts);
  }

  /** The latest, unless a version is named. */
  find(name: string, version?: number): ArtifactVersion {
    const versions = this.versionsOf(name);
    const found = versions.findLast((one) => one.version === (version ?? one.version));
    if (found) return found;
    const numbers = versions.map((one) => String(one.version)).reverse();
    const others = listSome(numbers, NAMED_AT_MOST);
    throw new AppError("not_found", `"${name}" has no version ${version}. It has: ${others}.`);
  }

  read({ name, version, hash }: ArtifactVersion): Buffer {
    const bytes = this.keeper.find(hash);
    if (bytes) return bytes;
    const message = `The content of "${name}", version ${version}, is missing from the store or damaged.`;
    throw new AppError("snapshot_missing", message);
  }

  async save(name: string, bytes: Buffer, path?: string): Promise<Saved> {
    if (!isArtifactName(name)) {
      const rule = `one line of up to ${MAX_ARTIFACT_NAME_LENGTH} characters, such as report.html`;
      throw new AppError("bad_request", `An artifact's name must be ${rule}.`);
    }
    requireSize(bytes.length);
    const content = describeContent(bytes, name, path);
    return this.change(new Map([[content.hash, bytes]]), () => {
      const latest = this.list().findLast((one) => one.name === name);
      const isNew = latest?.hash !== content.hash || latest.kind !== content.kind;
      if (isNew) {
        requireRoom([...this.list(), content]);
        const version = nextVersion(this.chat.state.artifacts, name);
        this.chat.append({ type: "artifact", name, version, content });
      }
      return { saved: this.find(name), isNew };
    });
  }

  /** Every version, unless one is named. Gives how many went. */
  delete(name: string, only?: number): Promise<number> {
    return this.change(new Map(), () => {
      const doomed = only === undefined ? this.versionsOf(name) : [this.find(name, only)];
      this.chat.append(
        ...doomed.map(({ version }) => ({ type: "artifact" as const, name, version })),
      );
      return doomed.length;
    });
  }

  private change<Result>(contents: Map<string, Buffer>, append: () => Result): Promise<Result> {
    const { chat, keeper } = this;
    return chat.write(() =>
      keeper.keep(chat.id, contents, async () => {
        const result = append();
        await chat.sync();
        return result;
      }),
    );
  }

  private versionsOf(name: string): ArtifactVersion[] {
    const all = this.list();
    const versions = all.filter((one) => one.name === name);
    if (versions.length > 0) return versions;
    const names = listSome([...new Set(all.map((one) => one.name))], NAMED_AT_MOST);
    const others = names ? `There are: ${names}.` : "This session has none.";
    throw new AppError(
      "not_found",
      `There is no artifact ${JSON.stringify(clip(name, 200))}. ${others}`,
    );
  }
}
