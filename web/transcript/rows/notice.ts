import { button, el, icon, type Component } from "../../dom.ts";
import { openProposals } from "../../shell/screens.ts";
import type { Row } from "../model.ts";
import type { RowContext } from "./row.ts";

/** The codes of the notices that are news, and no warning. */
const ICONS: Record<string, string> = {
  proposals: "thought",
  committed: "ok",
  pull_request: "fork",
};

export function noticeRow(
  { code, text }: Row<"notice">,
  { page }: RowContext,
): Component<Row<"notice">> {
  const words = el("p", {}, text);
  if (code === "proposals") {
    words.append(
      " ",
      button("Look at them", () => openProposals(page), { class: "link" }),
    );
  }
  const name = Object.hasOwn(ICONS, code) ? ICONS[code] : undefined;
  const element = el(
    "div",
    { class: name ? "reversal" : "callout" },
    icon(name ?? "warning"),
    words,
  );
  return { element, update() {} };
}
