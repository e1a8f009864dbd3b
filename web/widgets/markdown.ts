// Markdown whose file links and Copy buttons work on this page.
import type { Component } from "../dom.ts";
import { markdownView } from "../markdown/view.ts";
import type { Page } from "../page.ts";

export function growingMarkdown(page: Page): Component<string> {
  return markdownView({
    onOpenFile: (path, line) => page.showFile(path, line),
    onCopy: (code) => page.copy(code),
  });
}

export function markdownOf(page: Page, text: string): HTMLElement {
  const view = growingMarkdown(page);
  view.update(text);
  return view.element;
}
