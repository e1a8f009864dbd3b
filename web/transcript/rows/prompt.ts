import { editPrompt } from "../../changes/going-back.ts";
import { attachmentLabel } from "../../composer/chips.ts";
import { button, el, icon, iconButton, setText, showText, type Component } from "../../dom.ts";
import { forkAt } from "../../sessions/actions.ts";
import { currentSession, isBusy } from "../../state/page-state.ts";
import type { Row } from "../model.ts";
import { isRevealed, type RowContext } from "./row.ts";

const FOLDED_LINES = 12;
const FOLDED_LENGTH = 1500;

const EXTENTS = { whole: "", start: "cut short", name: "binary, so only named" };

function chipsOf(
  { attachments = [], files = [], skill }: Row<"prompt">["prompt"],
  sessionId: string,
): HTMLElement[] {
  const fileLabels = files.map(({ path, extent }) => [
    icon("file"),
    el("span", { class: "title" }, path),
    el("span", { class: "meta" }, EXTENTS[extent]),
  ]);
  const skillLabels = skill
    ? [[icon("thought"), el("span", { class: "title" }, `Skill ${skill}`)]]
    : [];
  const labels = [
    ...skillLabels,
    ...attachments.map((one) => attachmentLabel(sessionId, one)),
    ...fileLabels,
  ];
  return labels.map((label) => el("li", { class: "chip" }, ...label));
}

export function promptRow(
  { key, prompt }: Row<"prompt">,
  { page, choices }: RowContext,
): Component<Row<"prompt">> {
  const { isCommand } = prompt;
  const whole = isCommand ? `! ${prompt.text}` : prompt.text.replace(/^\s*\n/, "");
  const start = whole.slice(0, FOLDED_LENGTH).split("\n", FOLDED_LINES).join("\n");
  const number = el("span", { class: "turn meta" });
  const text = el("p", { class: isCommand ? "words command" : "words" });
  const more = button(
    "",
    () => {
      choices.set(key, !choices.get(key));
      page.drawNow();
    },
    { class: "link" },
  );
  more.hidden = start.length >= whole.trimEnd().length;
  const chips = chipsOf(prompt, page.state.sessionId ?? "");
  const edit = iconButton("pencil", "Edit prompt", () => editPrompt(page, prompt));
  const fork = iconButton("fork", "Fork from here", () => forkAt(page, prompt));
  const tools = el(
    "div",
    { class: "tools" },
    edit,
    iconButton("copy", "Copy prompt", () => page.copy(prompt.text)),
    fork,
  );
  const content = el(
    "div",
    { class: "content" },
    text,
    more,
    ...(chips.length > 0 ? [el("ul", { class: "chips" }, ...chips)] : []),
  );

  function update(row: Row<"prompt">): void {
    const isOpen = Boolean(choices.get(key)) || isRevealed(page.state, row);
    setText(text, isOpen ? whole : start);
    setText(more, isOpen ? "Show less" : "Show all");
    more.setAttribute("aria-expanded", String(isOpen));
    showText(number, row.turn?.toString() ?? (prompt.steer && "Steer"));
    edit.hidden = row.turn === undefined || currentSession(page.state)?.chatId !== undefined;
    fork.hidden = row.turn === undefined;
    edit.disabled = isBusy(page.state);
  }
  return { element: el("div", { class: "prompt" }, number, content, tools), update };
}
