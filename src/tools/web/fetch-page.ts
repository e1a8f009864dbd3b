// What webfetch makes of an address: one page of readable text, or a file that the model can see.
import { startOf } from "../../context/excerpt.ts";
import { mediaTypeOf } from "../../platform/file-types.ts";
import { isBinary } from "../../platform/text-encoding.ts";
import { askWorker } from "../../platform/worker.ts";
import { TOOL } from "../../protocol/names.ts";
import { clip, formatBytes, formatCount } from "../../protocol/text.ts";
import { showMedia } from "../media.ts";
import { verdictFor } from "../permissions.ts";
import { withoutPersonalData } from "../personal-data.ts";
import { redactOutput } from "../redaction.ts";
import { ToolError, type ToolContext, type ToolOutput } from "../tool.ts";
import { decodeDownload } from "./charset.ts";
import { download, MAX_DOWNLOAD_BYTES, type Download } from "./download.ts";
import { gateFor } from "./gate.ts";

const MAX_PAGE_BYTES = 40_000;
const MAX_ERROR_PAGE_BYTES = 1500;
/** What a page leaves free for the notes around it. */
const NOTE_BYTES = 500;
const MAX_SHOWN_ADDRESS = 250;
const LOOKS_LIKE_HTML = /^\s*<(!doctype html|html|head|body)\b/i;
const NO_TEXT = "(It has no text. A page that is drawn by scripts may show in a screenshot.)";

async function textOf(
  { url, bytes, contentType, isCut }: Download,
  signal: AbortSignal,
): Promise<string> {
  const text = decodeDownload(bytes, contentType, isCut);
  const isHtml = contentType ? /^[^;]*html/i.test(contentType) : LOOKS_LIKE_HTML.test(text);
  if (!isHtml) return text;
  const errand = { task: "Reading the page", advice: "Try another address.", signal };
  return String(await askWorker("page-worker", { html: text, address: url.href }, errand));
}

function pageOf(text: string, offset: number, maxBytes: number): string {
  const total = formatCount(text.length);
  if (text.trim() === "") return NO_TEXT;
  if (offset >= text.length) {
    throw new ToolError(`offset ${offset} is past the end: the text has ${total} characters.`);
  }
  const part = startOf(text.slice(offset), maxBytes);
  const next = offset + part.length;
  if (next >= text.length) return part;
  return `${part.trimEnd()}\n(There are ${total} characters. Continue with offset ${next}.)`;
}

function showFile({ url, bytes, contentType, isCut }: Download, context: ToolContext): ToolOutput {
  const name = clip(url.href, MAX_SHOWN_ADDRESS);
  const mediaType = mediaTypeOf(bytes);
  if (mediaType && !isCut) return showMedia(name, bytes, mediaType, context.takesMedia(mediaType));
  const size = `${isCut ? "over " : ""}${formatBytes(bytes.length)}`;
  const kind = clip(contentType, 80) || "unknown type";
  throw new ToolError(`${name} is a binary file (${kind}, ${size}), so it cannot be shown.`);
}

/** An approval for an address covers its own site, and no other. */
function checkRedirect(start: URL, url: URL, { config }: ToolContext): void {
  const verdict = verdictFor(config.permissions, TOOL.webfetch, { paths: [], url });
  if (verdict === "allow" || (verdict === "ask" && url.origin === start.origin)) return;
  const why = verdict === "ask" ? "Fetch that, to ask the user" : "The user's rules deny that";
  throw new ToolError(`It redirects to ${url.href}\n${why}.`);
}

export async function fetchPage(
  url: URL,
  offset: number,
  context: ToolContext,
): Promise<ToolOutput> {
  const { signal, maxResultBytes, config } = context;
  const found = await download(url, {
    gate: gateFor(context),
    checkRedirect: (target) => checkRedirect(url, target, context),
    signal,
  });
  const { status, bytes, contentType, isCut } = found;
  const ok = status >= 200 && status < 300;
  const isText = /utf-16/i.test(contentType) || !(mediaTypeOf(bytes) || isBinary(bytes));
  if (ok && !isText) return showFile(found, context);
  // Before it is cut into pages, each of which could else show a part of what is to be hidden.
  const whole = redactOutput(isText ? await textOf(found, signal) : "", context.secrets());
  const text = withoutPersonalData(whole, config.personalData);
  const room = Math.min(MAX_PAGE_BYTES, Math.max(maxResultBytes - NOTE_BYTES, NOTE_BYTES));
  const lines = [
    found.url.href === url.href ? "" : `(From ${clip(found.url.href, MAX_SHOWN_ADDRESS)})`,
    ok ? "" : `The server answered ${status}.`,
    ok ? pageOf(text, offset, room) : startOf(text, MAX_ERROR_PAGE_BYTES),
    isCut ? `(Only its first ${formatBytes(MAX_DOWNLOAD_BYTES)} were fetched.)` : "",
  ];
  return { ok, text: lines.filter(Boolean).join("\n"), details: { status } };
}
