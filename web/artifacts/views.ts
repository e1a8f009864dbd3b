// Draws one version of an artifact, or how two differ.
import { hasText, type ArtifactVersion } from "../../src/protocol/artifacts.ts";
import { formatBytes, formatCount } from "../../src/protocol/text.ts";
import { BATCH_LINES } from "../changes/file-body.ts";
import { fileRows, lineCounts, unifiedRows } from "../changes/lines.ts";
import { parsePatch, plainLines, splitText, type Line } from "../changes/patch.ts";
import { button, el } from "../dom.ts";
import type { Page } from "../page.ts";
import { markdownOf } from "../widgets/markdown.ts";
import { calls } from "./calls.ts";

/** Markdown is drawn all at once, so a longer text would hold the page up. */
const MAX_MARKDOWN_LENGTH = 200_000;

export interface Showing {
  sessionId: string;
  shown: ArtifactVersion;
  /** The version that it is compared with. */
  other?: ArtifactVersion;
  isSource: boolean;
}

const blank = (text: string): HTMLElement => el("p", { class: "blank" }, text);

export function hasPreview({ kind }: ArtifactVersion): boolean {
  return kind === "markdown" || kind === "html" || kind === "svg";
}

/** The highlighter goes by the extension, which the name need not have. */
function pathOf({ name, path = name, kind }: ArtifactVersion): string {
  if (kind !== "text") return `${name}.${kind === "markdown" ? "md" : kind}`;
  return /\.[a-z]\w*$/i.test(name) ? name : path;
}

function inBatches(lines: readonly Line[], draw: (batch: Line[]) => Node[]): HTMLElement {
  const rows = el("div", { class: "lines" });
  const more = button("", drawBatch, { class: "expander" });
  let drawn = 0;
  function drawBatch(): void {
    rows.append(...draw(lines.slice(drawn, drawn + BATCH_LINES)));
    drawn += BATCH_LINES;
    if (drawn >= lines.length) more.remove();
    more.textContent = `Show more (${formatCount(lines.length - drawn)} lines left)`;
  }
  const element = el("div", { class: "diff" }, rows, more);
  drawBatch();
  return element;
}

function picture(sessionId: string, version: ArtifactVersion): HTMLElement {
  const alt = `${version.name}, version ${version.version}`;
  const src = calls.url(sessionId, version.kind === "svg" ? "page" : "download", version);
  const image = el("img", { src, alt });
  image.addEventListener("error", () => image.replaceWith(blank("The picture cannot be shown.")));
  return image;
}

function figure(sessionId: string, version: ArtifactVersion): HTMLElement {
  const isPicture = version.kind === "image" || version.kind === "svg";
  const caption = `Version ${version.version}, ${formatBytes(version.bytes)}`;
  const content = isPicture
    ? picture(sessionId, version)
    : blank("No preview. Download it to open it.");
  return el("figure", {}, content, el("figcaption", { class: "meta" }, caption));
}

async function textView(page: Page, { sessionId, shown, isSource }: Showing): Promise<Node[]> {
  const { text = "", isCut } = await calls.text(sessionId, shown);
  if (shown.kind === "markdown" && !isSource && text.length <= MAX_MARKDOWN_LENGTH) {
    return [markdownOf(page, text)];
  }
  const texts = splitText(text);
  const path = pathOf(shown);
  const rows = inBatches(plainLines(texts, 1, texts.length + 1), (batch) =>
    fileRows(batch, { path }),
  );
  return isCut ? [rows, blank("Only the first 2 MB are shown. A download has all of it.")] : [rows];
}

async function diffView(
  sessionId: string,
  from: ArtifactVersion,
  to: ArtifactVersion,
): Promise<Node[]> {
  const diff = await calls.diff(sessionId, to, from.version);
  const hunks = parsePatch(diff.patch);
  const heads = new Map(hunks.map(({ lines, newStart }) => [lines[0], `From line ${newStart}`]));
  function draw(batch: Line[]): Node[] {
    return unifiedRows(batch, { path: pathOf(to) }).flatMap((row, index) => {
      const head = heads.get(batch[index]);
      return head ? [el("div", { class: "hunk-head meta" }, head), row] : [row];
    });
  }
  const span = `Version ${from.version} to version ${to.version} `;
  const lines = hunks.flatMap((hunk) => hunk.lines);
  return [
    el("p", { class: "meta summary" }, span, lineCounts(diff)),
    lines.length > 0 ? inBatches(lines, draw) : blank("Their texts are the same."),
    ...(diff.isCut ? [blank("Only the first 2 MB of each are compared.")] : []),
  ];
}

export async function drawArtifact(page: Page, showing: Showing): Promise<Node[]> {
  const { sessionId, shown, other, isSource } = showing;
  const isPictured = ({ kind }: ArtifactVersion): boolean =>
    !hasText(kind) || (kind === "svg" && !isSource);
  if (other) {
    const [from, to] = other.version < shown.version ? [other, shown] : [shown, other];
    if (!isPictured(from) && !isPictured(to)) return diffView(sessionId, from, to);
    return [el("div", { class: "figures" }, figure(sessionId, from), figure(sessionId, to))];
  }
  if (shown.bytes === 0) return [blank("This version is empty.")];
  if (isPictured(shown)) return [figure(sessionId, shown)];
  if (shown.kind !== "html" || isSource) return textView(page, showing);
  const src = calls.url(sessionId, "page", shown);
  return [
    el("iframe", { sandbox: "allow-scripts allow-forms", title: `Preview of ${shown.name}`, src }),
  ];
}
