// `br0agent export` and `br0agent import`
import { readFileSync, statSync } from "node:fs";
import type { App } from "../app.ts";
import { WholeSessions } from "../whole-sessions.ts";
import { parseJsonBytes } from "../platform/json-bytes.ts";
import { AppError, toAppError } from "../protocol/errors.ts";
import { plural } from "../protocol/text.ts";
import { MAX_ARCHIVE_BYTES } from "../sessions/export.ts";
import type { Arguments } from "./arguments.ts";
import { openApp } from "./open-app.ts";
import { warn } from "./terminal.ts";

export async function exportCommand(args: Arguments): Promise<number> {
  const wholeSessions = new WholeSessions(await openApp(args));
  for await (const text of await wholeSessions.export(args.operand ?? "")) {
    const failure = await new Promise((resolve) => process.stdout.write(text, resolve));
    if (failure) return 1;
  }
  return 0;
}

function readArchive(file: string): unknown {
  const stats = statSync(file);
  if (stats.isDirectory()) {
    throw new AppError("bad_archive", `${file} is a folder, not an archive.`);
  }
  if (stats.size > MAX_ARCHIVE_BYTES) throw new AppError("too_large", `${file} is over 256 MB.`);
  return parseJsonBytes(readFileSync(file), file);
}

async function settleFolders(app: App, id: string, isConfirmed: boolean): Promise<void> {
  const { folders, needsConfirmation } = (await app.sessions.open(id)).state;
  if (!needsConfirmation) return;
  if (isConfirmed) {
    await app
      .update(id, { confirmFolders: true })
      .catch((error: unknown) => warn(toAppError(error).message));
  } else {
    warn(
      `No tool runs in ${folders.join(", ")} until you confirm it: on the page, or by importing with --yes.`,
    );
  }
}

export async function importCommand(args: Arguments): Promise<number> {
  const app = await openApp(args);
  const result = await new WholeSessions(app).import(readArchive(args.operand ?? ""));
  for (const { id } of result.sessions) await settleFolders(app, id, args.flags.has("--yes"));
  const { imported, merged, skipped, unreadable, sessions } = result;
  if (unreadable > 0) warn(`${plural(unreadable, "entry", "entries")} could not be read.`);
  const summary = [
    ...sessions.map(({ id, outcome }) => `${id}  ${outcome}`),
    `Imported ${imported}, merged ${merged}, skipped ${skipped}.`,
  ];
  process.stdout.write(
    `${args.flags.has("--json") ? JSON.stringify(result) : summary.join("\n")}\n`,
  );
  return unreadable > 0 && sessions.length === 0 ? 1 : 0;
}
