// Turns the `@` mentions in a prompt into what the model is given with it.
import { promises as fs } from "node:fs";
import { resolve } from "node:path";
import { redact } from "../config/credentials.ts";
import type { Settings } from "../config/settings.ts";
import { readFileStart } from "../platform/file-start.ts";
import { maxMediaBytes, MEDIA_NOUNS, mediaKind, mediaTypeOf } from "../platform/file-types.ts";
import { displayPath, isInside, resolveLinks, statIfPresent } from "../platform/paths.ts";
import { mentionsIn } from "../protocol/commands.ts";
import { toAppError } from "../protocol/errors.ts";
import { TOOL } from "../protocol/names.ts";
import type { Attachment, Entry, Media, MentionedFile, Words } from "../protocol/records.ts";
import { formatBytes } from "../protocol/text.ts";
import { takesMedia } from "../providers/media.ts";
import { fileOfAttachment } from "../sessions/attachments.ts";
import type { SessionState } from "../sessions/state.ts";
import { verdictFor } from "../tools/permissions.ts";
import { Requests } from "./requests.ts";
import type { SessionContext } from "./services.ts";

const MAX_MENTIONS = 50;
const SIGNATURE_BYTES = 12;
const MAX_FILE_BYTES = 50_000;
const MAX_TOTAL_BYTES = 200_000;
/** Of the room that the model's window has for the conversation. */
const MAX_ROOM_SHARE = 0.5;
const MAX_TOTAL_MEDIA_BYTES = 20_000_000;

export interface Expansion {
  extras: Omit<Words, "text">;
  /** What the user should know, such as what was left out. */
  notices: Entry[];
}

/** The real path of a regular file inside the session's folders. */
export function projectFile(state: SessionState, path: string): string | undefined {
  const isInSession = (file: string): boolean =>
    state.folders.some((folder) => isInside(resolveLinks(folder), file));
  if (state.needsConfirmation || /\0|^[\\/]{2}/.test(path)) return undefined;
  try {
    const file = resolveLinks(resolve(state.primary, path));
    return isInSession(file) && statIfPresent(file)?.isFile() ? file : undefined;
  } catch {
    // Any text may follow an @, also such as no path can be.
    return undefined;
  }
}

async function readFirstBytes(file: string): Promise<Buffer> {
  const handle = await fs.open(file);
  const { buffer } = await handle.read(Buffer.alloc(SIGNATURE_BYTES)).finally(() => handle.close());
  return buffer;
}

class Expander {
  readonly problems: string[] = [];
  readonly parts: string[] = [];
  readonly media: Media[] = [];
  readonly attachments: Attachment[] = [];
  readonly files: MentionedFile[] = [];
  private mediaRoomBytes = MAX_TOTAL_MEDIA_BYTES;
  private readonly taken = new Set<string>();

  constructor(
    private readonly state: SessionState,
    private readonly settings: Settings,
    private readonly modelKey: string,
    private roomBytes: number,
  ) {}

  async add(readings: string[]): Promise<void> {
    const attachment = this.state.attachments.find(({ id }) => readings.includes(id));
    const path = readings.find((reading) => projectFile(this.state, reading));
    const name = attachment?.id ?? path;
    if (name === undefined || this.taken.has(name) || this.taken.size >= MAX_MENTIONS) return;
    this.taken.add(name);
    try {
      await (attachment ? this.addAttachment(attachment) : this.addProjectFile(name));
    } catch (error) {
      this.problems.push(`@${name} was left out: ${toAppError(error).message}`);
    }
  }

  private async addProjectFile(path: string): Promise<void> {
    const { primary } = this.state;
    const written = resolve(primary, path);
    const paths = [written, resolveLinks(written)].map((file) => displayPath(primary, file));
    const { permissions } = this.settings.config(primary);
    if (verdictFor(permissions, TOOL.readFile, { paths }) === "deny") {
      this.problems.push(`@${path} was left out: your permission rules deny reading it.`);
      return;
    }
    const shown = displayPath(primary, written);
    this.files.push({ path: shown, extent: await this.addContent(written, `The file ${shown}`) });
  }

  private async addAttachment(attachment: Attachment): Promise<void> {
    const { id, path } = attachment;
    const file = fileOfAttachment(this.state, attachment);
    if (!file) {
      this.problems.push(`@${id} was left out: ${path} is not there any more.`);
      return;
    }
    this.attachments.push(attachment);
    const mediaType = mediaTypeOf(await readFirstBytes(file));
    if (mediaType) await this.addMedia(attachment, file, mediaType);
    else await this.addContent(file, `@${id}, the file ${path},`);
  }

  private async addMedia({ id, path }: Attachment, file: string, mediaType: string): Promise<void> {
    const profile = this.settings.rememberedProfile(this.modelKey);
    const [kind, isTaken] = [mediaKind(mediaType), takesMedia(profile, mediaType)];
    const maxBytes = maxMediaBytes(mediaType);
    this.parts.push(`[@${id} is the ${kind} ${path}]`);
    if (isTaken && (statIfPresent(file)?.size ?? 0) <= Math.min(maxBytes, this.mediaRoomBytes)) {
      const bytes = await fs.readFile(file);
      this.mediaRoomBytes -= bytes.length;
      this.media.push({ mediaType, base64: bytes.toString("base64") });
      return;
    }
    const { many } = MEDIA_NOUNS[kind];
    const limits = `${formatBytes(maxBytes)} each and ${formatBytes(MAX_TOTAL_MEDIA_BYTES)} in all`;
    const why = isTaken ? `is sent ${many} of up to ${limits}` : `cannot see ${many}`;
    this.problems.push(`${profile.label} ${why}, so it was given only the path of @${id}.`);
  }

  private async addContent(file: string, subject: string): Promise<MentionedFile["extent"]> {
    const { text, isCut, bytes } = await readFileStart(
      file,
      Math.min(MAX_FILE_BYTES, this.roomBytes),
    );
    const size = formatBytes(bytes);
    if (text === undefined) {
      this.parts.push(`[${subject} is binary (${size})]`);
      return "name";
    }
    this.roomBytes = Math.max(0, this.roomBytes - Buffer.byteLength(text));
    const ending = isCut
      ? `[Cut short; it has ${size}. Read the file for the rest]`
      : "[End of file]";
    this.parts.push(`[${subject} holds:]\n${text.replace(/\n$/, "")}\n${ending}`);
    return isCut ? "start" : "whole";
  }
}

/** Text after an @ that names no attachment and no file of the session stays plain text. */
export async function expandMentions(
  { text, mode, modelKey }: Pick<Entry<"prompt">, "text" | "mode" | "modelKey">,
  { services: { settings }, session, conversation }: SessionContext,
): Promise<Expansion> {
  const { budget } = new Requests(settings, session, conversation, { mode, modelKey }).frame();
  const roomBytes = Math.min(MAX_TOTAL_BYTES, Math.floor(budget.roomBytes * MAX_ROOM_SHARE));
  const expander = new Expander(session.state, settings, modelKey, roomBytes);
  for (const readings of mentionsIn(text).slice(0, 10 * MAX_MENTIONS)) await expander.add(readings);
  const { parts, media, attachments, files, problems } = expander;
  const extras = {
    context: redact(parts.join("\n\n"), settings.credentials.secrets()) || undefined,
    media: media.length > 0 ? media : undefined,
    attachments: attachments.length > 0 ? attachments : undefined,
    files: files.length > 0 ? files : undefined,
  };
  return {
    extras,
    notices: problems.map((problem) => ({ type: "notice", code: "mention", text: problem })),
  };
}
