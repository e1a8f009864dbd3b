// Files that the user attaches. They are kept in the project, where the model's tools can read them.
import { promises as fs, renameSync, rmSync } from "node:fs";
import { extname, join } from "node:path";
import { discard, randomName, removeAbandoned, temporaryBeside } from "../platform/atomic-file.ts";
import { imageType, isProgram } from "../platform/file-types.ts";
import { isInside, resolveLinks, statIfPresent } from "../platform/paths.ts";
import { AppError } from "../protocol/errors.ts";
import type { Attachment } from "../protocol/records.ts";
import { formatBytes, MEBIBYTE } from "../protocol/text.ts";
import { makeDataFolder, UPLOADS } from "./project-data.ts";
import type { Session } from "./session.ts";
import type { SessionState } from "./state.ts";

const SNIFFED_BYTES = 512;
const MAX_STEM_LENGTH = 40;

export interface Upload {
  name: string;
  content: AsyncIterable<Buffer>;
  maxBytes: number;
}

/** Keeps letters and digits of any script, so the name is no path, option or device anywhere. */
function safeName(name: string): string {
  const last = name.split(/[\\/]/).at(-1) ?? "";
  const plain = last.replace(/[^\p{L}\p{N}._-]+/gu, "_").replace(/^[._-]+|[._]{1,255}$/g, "");
  const extension = extname(plain).length <= 12 ? extname(plain) : "";
  const stem = Array.from(plain.slice(0, plain.length - extension.length));
  return (stem.slice(0, MAX_STEM_LENGTH).join("") || "file") + extension;
}

export function tooLarge(maxBytes: number): AppError {
  const limit = maxBytes % MEBIBYTE === 0 ? `${maxBytes / MEBIBYTE} MB` : formatBytes(maxBytes);
  return new AppError("too_large", `An attachment may be ${limit} at most.`);
}

async function receive(file: string, upload: Upload): Promise<{ bytes: number; start: Buffer }> {
  const handle = await fs.open(file, "wx");
  let start: Buffer = Buffer.alloc(0);
  let bytes = 0;
  try {
    // The excess is read and dropped, since a client that is still sending would miss the answer.
    for await (const chunk of upload.content) {
      if (bytes < SNIFFED_BYTES) start = Buffer.concat([start, chunk]).subarray(0, SNIFFED_BYTES);
      bytes += chunk.length;
      if (bytes <= upload.maxBytes) await handle.writeFile(chunk);
    }
  } finally {
    await handle.close();
  }
  if (bytes > upload.maxBytes) throw tooLarge(upload.maxBytes);
  return { bytes, start };
}

function nextId({ attachments }: SessionState, kind: "img" | "file"): string {
  let number = 1;
  while (attachments.some(({ id }) => id === kind + number)) number++;
  return kind + number;
}

export async function attach(session: Session, upload: Upload): Promise<Attachment> {
  const name = safeName(upload.name);
  const stored = `${randomName().slice(0, 6)}-${name}`;
  const folder = makeDataFolder(session.state.primary, UPLOADS);
  removeAbandoned(folder);
  const file = join(folder, stored);
  const temporary = temporaryBeside(file);
  try {
    const { bytes, start } = await receive(temporary, upload);
    if (isProgram(name, start)) {
      throw new AppError("unsupported_media_type", "Programs are refused.");
    }
    return await session.write(() => {
      const id = nextId(session.state, imageType(start) ? "img" : "file");
      const attachment = { id, name, path: `${UPLOADS}/${stored}`, bytes };
      renameSync(temporary, file);
      session.append({ type: "attachment", ...attachment });
      return attachment;
    });
  } catch (error) {
    rmSync(file, { force: true });
    discard(temporary, file, error);
  }
}

/** Undefined when it has gone. An imported record may name any path, so that is checked too. */
export function storedFile(state: SessionState, folder: string, path: string): string | undefined {
  if (state.needsConfirmation || path.includes("\0")) return undefined;
  const primary = resolveLinks(state.primary);
  const file = resolveLinks(join(primary, path));
  return isInside(join(primary, folder), file) && statIfPresent(file)?.isFile() ? file : undefined;
}

export function fileOfAttachment(state: SessionState, { path }: Attachment): string | undefined {
  return storedFile(state, UPLOADS, path);
}
