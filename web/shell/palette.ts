// One box that finds every action, session and file.
import { mentionOf } from "../../src/protocol/commands.ts";
import { focusComposer } from "../composer/focus.ts";
import { el } from "../dom.ts";
import type { Page } from "../page.ts";
import { projectFiles } from "../server/project-files.ts";
import { openDialog } from "../widgets/dialog.ts";
import { bestMatches } from "../widgets/fuzzy.ts";
import { lastName } from "../widgets/paths.ts";
import { Suggestions, type Suggestion } from "../widgets/suggestions.ts";
import { COMMANDS } from "./commands.ts";

const MAX_SESSIONS = 6;
const MAX_FILES = 8;

function openFile(page: Page, path: string): void {
  if (page.state.sessionId !== undefined) return page.showFile(path, 1);
  page.setDraftText(`${page.state.draft.text} ${mentionOf(path)} `.trimStart());
  focusComposer(page);
}

function entriesFor(page: Page, query: string, files: string[]): Suggestion[] {
  const { state } = page;
  const words = query.toLowerCase().split(/\s+/);
  const hasWords = ({ title, hint = "" }: { title: string; hint?: string }): boolean =>
    words.every((word) => `${title} ${hint}`.toLowerCase().includes(word));
  // By the start of a word, or "older" would find every action on a folder.
  const isNamed = ({ title, hint = "" }: { title: string; hint?: string }): boolean =>
    words.every((word) => ` ${title} ${hint} ${hint.slice(1)}`.toLowerCase().includes(` ${word}`));
  const commands = COMMANDS.filter((command) => isNamed(command) && !command.obstacle?.(state));
  const sessions = (state.sessions ?? []).filter(hasWords).slice(0, MAX_SESSIONS);
  return [
    ...commands.map((command) => ({
      label: command.title,
      hint: command.hint,
      pick: () => command.run(page, ""),
    })),
    ...sessions.map(({ id, title, primary }) => ({
      label: title,
      hint: `Session in ${lastName(primary)}`,
      pick: () => page.open(id),
    })),
    ...bestMatches(query ? files : [], query, String, MAX_FILES).map((path) => ({
      label: path,
      hint: "File",
      pick: () => openFile(page, path),
    })),
  ];
}

export function openPalette(page: Page): void {
  const input = el("input", {
    role: "combobox",
    "aria-label": "Action, session or file",
    placeholder: "Type an action, a session or a file",
    autocomplete: "off",
  });
  const list = new Suggestions("palette", "Matches", input);
  const none = el("p", { class: "blank" }, "Nothing matches.");
  const dialog = openDialog("Command palette", "palette", input, list.element, none);
  let files: string[] = [];

  function draw(): void {
    const closing = (entry: Suggestion): Suggestion => ({
      ...entry,
      pick() {
        dialog.close();
        entry.pick();
      },
    });
    list.show(entriesFor(page, input.value.trim(), files).map(closing));
    input.ariaExpanded = String(list.isOpen);
    none.hidden = list.isOpen;
  }

  input.addEventListener("input", draw);
  input.addEventListener("keydown", (event) => list.handleKey(event, ["Enter"]));
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  draw();
  void projectFiles(page.state).then((found) => {
    files = found;
    if (input.value !== "") draw();
  });
}
