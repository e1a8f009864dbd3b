// The user's own view of a session's files, and attachments.
import { promises as fs } from "node:fs";
import type { IncomingMessage, ServerResponse } from "node:http";
import { redact } from "../../config/credentials.ts";
import { realFolder } from "../../config/folders.ts";
import { imageType } from "../../platform/file-types.ts";
import type { FileText } from "../../protocol/api.ts";
import { AppError } from "../../protocol/errors.ts";
import { nonBlank, object } from "../../protocol/schema.ts";
import { clip } from "../../protocol/text.ts";
import { attach, fileOfAttachment, storedFile, tooLarge } from "../../sessions/attachments.ts";
import { SCREENSHOTS } from "../../sessions/project-data.ts";
import { route } from "../route.ts";
import { confirmedSession, placeFields } from "../seat.ts";
import { sendBytes } from "../send.ts";

const MAX_SHOWN_BYTES = 2_000_000;

function header({ headers }: IncomingMessage, name: string): string {
  try {
    const value = decodeURIComponent(String(headers[name.toLowerCase()] ?? ""));
    if (value !== "") return value;
  } catch {
    // It is answered like a missing one.
  }
  throw new AppError("bad_request", `The header ${name} is required, percent-encoded.`);
}

async function* bodyOf(incoming: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
  } catch {
    throw new AppError("bad_request", "The body broke off.");
  }
}

const upload = route({
  method: "POST",
  path: "/api/attachment",
  hasRawBody: true,
  async handle({ incoming }, { app }) {
    if (incoming.headers["content-type"]?.toLowerCase() !== "application/octet-stream") {
      throw new AppError("unsupported_media_type", "Send the file as application/octet-stream.");
    }
    const name = header(incoming, "X-Filename");
    const session = await confirmedSession(app, header(incoming, "X-Session-Id"));
    const { maxBytes } = app.settings.config(session.state.primary).upload;
    if (Number(incoming.headers["content-length"]) > maxBytes) throw tooLarge(maxBytes);
    return attach(session, { name, content: bodyOf(incoming), maxBytes });
  },
});

async function sendImage(file: string | undefined, response: ServerResponse): Promise<void> {
  const bytes = file ? await fs.readFile(file) : undefined;
  const type = bytes && imageType(bytes);
  if (!type) throw new AppError("not_found", "This session has no such image.");
  sendBytes(response, { "content-type": type }, bytes);
}

const picture = route({
  method: "GET",
  path: "/api/sessions/<id>/attachments/<number>",
  async handle({ id, number, response }, { app }) {
    const { state } = await app.sessions.open(id);
    const attachment = state.attachments.find((candidate) => candidate.id === number);
    await sendImage(attachment && fileOfAttachment(state, attachment), response);
  },
});

const screenshot = route({
  method: "GET",
  path: "/api/sessions/<id>/screenshots/<number>",
  async handle({ id, number: name, response }, { app }) {
    const { state } = await app.sessions.open(id);
    await sendImage(storedFile(state, SCREENSHOTS, `${SCREENSHOTS}/${name}`), response);
  },
});

const list = route({
  method: "GET",
  path: "/api/files",
  input: object(placeFields),
  async handle({ input: { sessionId, folder } }, { app, launch }) {
    const { listFiles } = await import("../../tools/search/search.ts");
    if (sessionId !== undefined) {
      const { folders, primary } = (await confirmedSession(app, sessionId)).state;
      return listFiles(folders, primary);
    }
    const named = realFolder(folder ?? launch.folder, app.settings.locations.homes);
    return listFiles([named], named);
  },
});

const read = route({
  method: "GET",
  path: "/api/sessions/<id>/file",
  input: object({ path: nonBlank() }),
  async handle({ id, input: { path } }, { app }): Promise<FileText> {
    const { projectFile } = await import("../../agent/mentions.ts");
    const { readFileStart } = await import("../../platform/file-start.ts");
    const file = projectFile((await confirmedSession(app, id)).state, path);
    if (!file) {
      throw new AppError(
        "not_found",
        `There is no file ${clip(path, 200)} in this session's folders.`,
      );
    }
    const { text, isCut } = await readFileStart(file, MAX_SHOWN_BYTES);
    return { text: text && redact(text, app.settings.credentials.secrets()), isCut };
  },
});

export const fileRoutes = [upload, picture, screenshot, list, read];
