// The notices that are kept behind the bell.
import { button, el, icon, iconButton, showText, whenChanged, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { storedClearing, storedNotices, type Notice } from "../state/notices.ts";
import type { PageState } from "../state/page-state.ts";
import { attachPopover } from "../widgets/menu.ts";

function setNotices(page: Page, notices: Notice[]): void {
  storedNotices.save(notices);
  page.change({ notices });
}

function clearNotices(page: Page): void {
  storedClearing.save(Date.now());
  setNotices(page, []);
}

function noticeRow({ text, at, isError, sessionId }: Notice, { sessions }: PageState): HTMLElement {
  const session = sessions?.find(({ id }) => id === sessionId);
  const when = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const source = session ? [" · ", el("a", { href: `#/s/${session.id}` }, session.title)] : [];
  return el(
    "li",
    {},
    icon(isError ? "failed" : "warning"),
    el("div", {}, el("p", {}, text), el("p", { class: "meta" }, when, ...source)),
  );
}

function history(page: Page): HTMLElement {
  const { notices } = page.state;
  const clear = button(
    "Clear",
    () => {
      element.hidePopover();
      clearNotices(page);
    },
    { class: "quiet" },
  );
  const list = el(
    "ul",
    { tabindex: "0" },
    ...notices.map((notice) => noticeRow(notice, page.state)),
  );
  const head = el(
    "div",
    { class: "dialog-head" },
    el("h2", {}, "Notices"),
    notices.length > 0 ? clear : "",
  );
  const element = el(
    "section",
    { class: "notices", "aria-label": "Notices" },
    head,
    notices.length > 0
      ? list
      : el("p", { class: "meta" }, "Warnings and errors will be kept here."),
  );
  setNotices(
    page,
    notices.map((notice) => ({ ...notice, isRead: true })),
  );
  return element;
}

export function bell(page: Page): Component<PageState> {
  const count = el("span", { class: "count" });
  const element = iconButton("bell", "Notices", () => {});
  element.append(count);
  attachPopover(element, () => history(page));
  const draw = whenChanged((notices: readonly Notice[]) => {
    const unread = notices.filter(({ isRead }) => !isRead).length;
    showText(count, unread > 0 && String(unread));
    element.ariaLabel = unread > 0 ? `Notices, ${unread} new` : "Notices";
  });
  return { element, update: ({ notices }) => draw(notices) };
}
