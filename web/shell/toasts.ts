// Notices, for the moment that they are shown.
import { el, fixed, icon, iconButton, keyedList, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import type { Notice } from "../state/notices.ts";
import type { PageState } from "../state/page-state.ts";

export function toasts(page: Page): Component<PageState> {
  const element = el("div", { class: "toasts", popover: "manual", "aria-live": "polite" });
  const list = keyedList<Notice>(
    element,
    ({ key }) => key,
    (notice) =>
      fixed(
        el(
          "div",
          { class: "toast" },
          icon(notice.isError ? "failed" : "ok"),
          el("p", {}, notice.text),
          iconButton("close", "Dismiss", () => page.dismiss(notice)),
        ),
      ),
  );
  const draw = whenChanged((shown: readonly Notice[]) => {
    // Shown afresh, so that it lies above a dialog that has opened since.
    if (document.querySelector("dialog[open]")) element.togglePopover(false);
    element.togglePopover(true);
    list.update(shown);
  });
  return { element, update: (state) => draw(state.toasts) };
}
