// Which agent of a chat has the sole right to edit which files. It is known to this process alone.
import { isInside } from "../platform/paths.ts";

export interface Holder {
  chatId: string;
  id: string;
  /** As others are told of it. */
  name: string;
}

export class Reservations {
  private all: { holder: Holder; path: string }[] = [];

  /** Another agent of the same chat that holds this path, a folder above it, or a file below. */
  rivalFor(asker: Omit<Holder, "name">, path: string): Holder | undefined {
    return this.all.find(
      ({ holder, path: held }) =>
        holder.chatId === asker.chatId &&
        holder.id !== asker.id &&
        (isInside(held, path) || isInside(path, held)),
    )?.holder;
  }

  heldBy(id: string): string[] {
    return this.all.filter(({ holder }) => holder.id === id).map(({ path }) => path);
  }

  add(holder: Holder, paths: readonly string[]): void {
    this.release(holder.id, paths);
    this.all.push(...[...new Set(paths)].map((path) => ({ holder, path })));
  }

  release(id: string, paths?: readonly string[]): void {
    const isGivenUp = (held: string): boolean =>
      paths?.some((path) => isInside(path, held)) ?? true;
    this.all = this.all.filter(({ holder, path }) => holder.id !== id || !isGivenUp(path));
  }
}
