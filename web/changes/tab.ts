// The panel's Changes tab: the diff of a turn, of the session or of the working tree; or one file.
import { plural } from "../../src/protocol/text.ts";
import { focusComposer, PANEL_OVERLAYS } from "../composer/focus.ts";
import { button, el, setText, showText, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { fittingWidth } from "../shell/resizer.ts";
import type { PageState, PanelState } from "../state/page-state.ts";
import { isTypingComment } from "./comment-editor.ts";
import { DiffLoader } from "./diff-loader.ts";
import { FileList } from "./file-list.ts";
import { fileView } from "./file-view.ts";
import { toolbar } from "./toolbar.ts";

const SPLIT_FROM_PX = 900;

function panelFoot(page: Page): Component<number> {
  const words = el("span");
  const go = button("Go to the message", () => focusComposer(page));
  const element = el("div", { class: "panel-foot" }, words, go);
  function update(commentCount: number): void {
    setText(words, `${plural(commentCount, "comment")} added to your message`);
    element.hidden = commentCount === 0;
  }
  return { element, update };
}

export function changesTab(page: Page): Component<PageState> {
  const loader = new DiffLoader(page);
  const tools = toolbar(page);
  const list = new FileList(page);
  const file = fileView(page);
  const foot = panelFoot(page);
  const problem = el("p", { class: "blank" });
  const skeleton = el("div", { class: "skeleton" }, el("div"), el("div"));
  const body = el(
    "div",
    { class: "panel-body", tabindex: "0" },
    problem,
    skeleton,
    list.element,
    file.element,
  );
  const element = el("div", { class: "changes-tab" }, tools.element, body, foot.element);
  function showDiff(state: PageState, panel: PanelState, canSplit: boolean): void {
    const loaded = panel.file ? undefined : loader.current(state);
    const isSplit = canSplit && state.preferences.isSplit;
    tools.element.hidden = panel.file !== undefined;
    tools.update({ diff: loaded?.diff, canSplit });
    showText(problem, loaded?.problem);
    skeleton.hidden = Boolean(loaded ?? panel.file);
    list.element.hidden = !loaded?.diff;
    if (loaded?.diff) list.update({ ...loaded, diff: loaded.diff, isSplit, wanted: panel });
  }

  function update(state: PageState): void {
    const { panel, preferences, draft } = state;
    foot.update(draft.comments.length);
    if (panel && isTypingComment()) return;
    file.update(state);
    if (!panel) return loader.expire();
    const width = fittingWidth(preferences.panelWidth);
    showDiff(state, panel, !PANEL_OVERLAYS.matches && width >= SPLIT_FROM_PX);
  }
  return { element, update };
}
