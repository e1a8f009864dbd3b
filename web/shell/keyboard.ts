// Keys that work across the page. shell/help.ts lists them for the user.
import { focusComposer, focusTranscript } from "../composer/focus.ts";
import type { Page } from "../page.ts";
import { groupSessions } from "../sessions/groups.ts";
import { isBusy } from "../state/page-state.ts";
import { closeFind } from "../transcript/find-bar.ts";
import { tryCommand } from "./commands.ts";
import { openPalette } from "./palette.ts";
import { closePanel } from "./panel.ts";

/** The key code of a key that an input method has taken for itself. */
const IME_KEY_CODE = 229;
const DOUBLE_PRESS_MS = 1000;
const ROUNDING_PX = 4;

type Action = (page: Page) => void;

function newSession(page: Page): void {
  page.open(undefined);
  focusComposer(page);
}

function stepSession(page: Page, by: 1 | -1): void {
  const { sessions = [], workspaces, sessionId } = page.state;
  const inOrder = groupSessions(sessions, workspaces).flatMap((group) => group.sessions);
  const next = inOrder[inOrder.findIndex(({ id }) => id === sessionId) + by];
  if (!next) return;
  page.open(next.id);
  focusTranscript();
}

/** Through the hunks when the focus is in the panel, and otherwise through the turns. */
function stepMark(by: 1 | -1): void {
  const isInPanel = Boolean(document.activeElement?.closest("aside"));
  const frame = document.querySelector<HTMLElement>(isInPanel ? ".panel-body" : ".transcript");
  if (!frame) return;
  const inset = Number.parseFloat(getComputedStyle(frame).scrollPaddingTop) || 0;
  const marks = [
    ...frame.querySelectorAll<HTMLElement>('.hunk-head, .slot[data-kind="prompt"]'),
  ].filter(({ offsetParent }) => offsetParent);
  const offsets = marks.map(
    (mark) => mark.getBoundingClientRect().top - frame.getBoundingClientRect().top - inset,
  );
  const offset =
    by > 0
      ? offsets.find((one) => one > ROUNDING_PX)
      : offsets.findLast((one) => one < -ROUNDING_PX);
  frame.scrollTop += offset ?? by * frame.scrollHeight;
}

const SINGLE_KEYS = new Map<string, Action>([
  ["n", newSession],
  ["i", focusComposer],
  ["/", (page) => tryCommand(page, "find")],
  ["d", (page) => tryCommand(page, "changes")],
  ["c", (page) => tryCommand(page, "context")],
  ["?", (page) => tryCommand(page, "help")],
  ["j", () => stepMark(1)],
  ["k", () => stepMark(-1)],
  ["]", (page) => stepSession(page, 1)],
  ["[", (page) => stepSession(page, -1)],
]);

/** A browser may keep Ctrl+L and Ctrl+N for itself, so Alt does as well. */
function chordFor({
  key,
  code,
  ctrlKey,
  metaKey,
  altKey,
  shiftKey,
}: KeyboardEvent): Action | undefined {
  if (shiftKey || Number(ctrlKey) + Number(metaKey) + Number(altKey) !== 1) return undefined;
  // Caps Lock gives a capital without Shift.
  const typed = key.toLowerCase();
  if (typed === "k" && !altKey) return openPalette;
  // On a Mac, Alt with a letter types a character, and must go on doing so in a text field.
  const letter = altKey && !isTyping() ? code.replace("Key", "").toLowerCase() : typed;
  if (metaKey) return undefined;
  return letter === "l" ? focusComposer : letter === "n" ? newSession : undefined;
}

function isTyping(): boolean {
  return (
    document.activeElement?.matches("textarea, select, input:not([type=checkbox], [type=radio])") ??
    false
  );
}

function escapeHandler(page: Page): () => void {
  let armedAt = -Infinity;
  return () => {
    const { isDrawerOpen, find, panel } = page.state;
    if (isDrawerOpen) return page.change({ isDrawerOpen: false });
    if (find) return closeFind(page);
    if (panel) return closePanel(page);
    if (!isBusy(page.state)) return focusTranscript();
    const isSecond = performance.now() - armedAt < DOUBLE_PRESS_MS;
    armedAt = isSecond ? -Infinity : performance.now();
    if (isSecond) tryCommand(page, "stop");
    else focusTranscript();
  };
}

/** Enter and Esc belong to an input method while it composes, and in Safari just after. */
function shieldComposition(event: KeyboardEvent): void {
  if (!event.isComposing && event.keyCode !== IME_KEY_CODE) return;
  event.stopImmediatePropagation();
  if (event.key === "Escape" || (event.key === "Enter" && !event.isComposing)) {
    event.preventDefault();
  }
}

export function listenForKeys(page: Page): void {
  const onEscape = escapeHandler(page);
  addEventListener("keydown", shieldComposition, { capture: true });
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || document.querySelector("dialog[open], .popover:popover-open")) {
      return;
    }
    const { key, ctrlKey, metaKey, altKey, repeat } = event;
    // AltGr, which types brackets on many layouts, arrives as Ctrl and Alt together.
    const isSingle =
      !metaKey && ctrlKey === altKey && !isTyping() && page.state.preferences.hasSingleKeys;
    const action =
      key === "Escape" && !repeat
        ? onEscape
        : (chordFor(event) ?? (isSingle ? SINGLE_KEYS.get(key) : undefined));
    if (!action) return;
    event.preventDefault();
    action(page);
  });
}
