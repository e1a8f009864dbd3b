// What a call's row shows when it is open.
import { artifactPlaceSchema, type ArtifactPlace } from "../../../src/protocol/artifacts.ts";
import { editDetailsSchema } from "../../../src/protocol/changes.ts";
import { TOOL_NAMES } from "../../../src/protocol/names.ts";
import { problemSchema, type Problem } from "../../../src/protocol/problems.ts";
import { array, string, tryParse } from "../../../src/protocol/schema.ts";
import { clip } from "../../../src/protocol/text.ts";
import { button, el } from "../../dom.ts";
import { api } from "../../server/api.ts";
import { openPanel, showArtifact } from "../../shell/panel.ts";
import { markdownOf } from "../../widgets/markdown.ts";
import { colouredTail } from "../ansi.ts";
import type { Row } from "../model.ts";
import { inlineDiff } from "./inline-diff.ts";
import type { RowContext } from "./row.ts";

type ToolRow = Row<"tool">;

const LIVE_LINES = 8;
const MAX_SHOWN_REQUEST = 20_000;

export function problemsOf({ result }: ToolRow): Problem[] {
  return tryParse(array(problemSchema), result?.details?.problems) ?? [];
}

export function artifactOf({ result }: ToolRow): ArtifactPlace | undefined {
  return tryParse(artifactPlaceSchema, result?.details?.artifact);
}

/** What the call asked for, where the one-line summary cannot hold it. */
function requestOf({ call, result }: ToolRow, target: string): string | undefined {
  const { args, rawArgs } = call;
  const long = [args.patch, args.question, args.code, args.task, args.message].find(
    (text) => typeof text === "string",
  );
  if (rawArgs) return rawArgs;
  if (long !== undefined) return clip(long, MAX_SHOWN_REQUEST);
  if (typeof args.command === "string") {
    return args.command === target && target.length < 60 ? undefined : `$ ${args.command}`;
  }
  const isBuiltIn = TOOL_NAMES.some((name) => name === call.name);
  const isTelling = Object.keys(args).some(
    (name) => !isBuiltIn || (result?.ok === false && name !== "path"),
  );
  return isTelling ? clip(JSON.stringify(args, null, 2), MAX_SHOWN_REQUEST) : undefined;
}

function diffViews(row: ToolRow, context: RowContext): HTMLElement[] {
  const details = row.result?.details;
  const edit = tryParse(editDetailsSchema, details);
  if (edit) return [inlineDiff(edit, row, context)];
  const diffs = tryParse(array(editDetailsSchema), details?.diffs) ?? [];
  return diffs.flatMap((diff) => [el("code", {}, diff.path), inlineDiff(diff, row, context)]);
}

function problemList(problems: Problem[], { page }: RowContext): HTMLElement[] {
  const items = problems.map(({ path, line, severity, message }) => {
    const place = button(`${path}:${line}`, () => page.showFile(path, line), { class: "link" });
    return el("li", {}, place, " ", el("span", { class: severity }, severity), ` ${message}`);
  });
  return items.length > 0 ? [el("ul", { class: "problems" }, ...items)] : [];
}

/** A check that names no problem has something else to say, such as that it did not finish. */
function findingsOf(row: ToolRow, context: RowContext): HTMLElement[] {
  const { details, output = "" } = row.result ?? {};
  const list = problemList(problemsOf(row), context);
  const saysMore = details?.isReworded ?? (details?.problems && list.length === 0);
  return saysMore ? [...list, el("pre", { class: "caption" }, output)] : list;
}

function pictureOf(name: string, target: string, { page }: RowContext): HTMLElement {
  const source = api.screenshotUrl(page.state.sessionId ?? "", name);
  const image = el("img", { src: source, alt: `Screenshot of ${target}` });
  const link = el("a", { class: "shot", href: source, target: "_blank" }, image);
  image.addEventListener("error", () => link.replaceWith("The picture is no longer there."));
  return link;
}

function plainBody(row: ToolRow, target: string, { page }: RowContext): HTMLElement[] {
  const { jobId, agentId, calls } = row.result?.details ?? {};
  const used = (tryParse(array(string()), calls) ?? []).map((call) => `\n→ ${call}`);
  const request = (requestOf(row, target) ?? "") + used.join("");
  const output = row.result ? [row.result.output] : colouredTail(row.liveOutput, LIVE_LINES);
  const open = (): void => openPanel(page, "processes");
  const artifact = artifactOf(row);
  return [
    ...(artifact
      ? [button("Open in Artifacts", () => showArtifact(page, artifact), { class: "link more" })]
      : []),
    ...(jobId ? [button("Open in Processes", open, { class: "link more" })] : []),
    ...(typeof agentId === "string"
      ? [button("Open the sub-agent", () => page.open(agentId), { class: "link more" })]
      : []),
    el("pre", { class: "output" }, ...output),
    ...(request ? [el("pre", { class: "request" }, request)] : []),
  ];
}

export function bodyOf(row: ToolRow, target: string, context: RowContext): HTMLElement[] {
  const { call, result } = row;
  const diffs = diffViews(row, context);
  if (diffs.length > 0) return [...diffs, ...findingsOf(row, context)];
  const screenshot = result?.details?.screenshot;
  if (result && typeof screenshot === "string") {
    return [pictureOf(screenshot, target, context), el("pre", { class: "caption" }, result.output)];
  }
  if (result && typeof call.args.plan === "string") {
    const plan = markdownOf(context.page, call.args.plan);
    return [plan, el("pre", { class: "output" }, result.output)];
  }
  return plainBody(row, target, context);
}
