// What the user can do to the model's context.
import type { ContextItem, EditRequest } from "../../src/protocol/context.ts";
import { clip } from "../../src/protocol/text.ts";
import { focusComposer, PANEL_OVERLAYS } from "../composer/focus.ts";
import { button, el } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { ask, dialogHead, openDialog } from "../widgets/dialog.ts";
import { picker } from "../widgets/picker.ts";

/** A browser lays out a longer text slowly. Copy takes all of it. */
const MAX_SHOWN_LENGTH = 200_000;

export function compress(page: Page): void {
  page.withSession(async (id) => {
    const { compacted } = await api.compress(id);
    if (compacted === 0) page.toast("Nothing was compacted: no step could be made shorter.");
  });
}

export function compressAndRetry(page: Page): void {
  page.withSession(async (id) => {
    await api.compress(id);
    await api.resume(id);
  });
}

export function editContext(page: Page, edit: EditRequest): void {
  page.withSession((id) => api.editContext(id, edit));
}

export function revealItem(page: Page, seq: number): void {
  if (PANEL_OVERLAYS.matches) focusComposer(page);
  page.showMessage(seq, "");
}

function showTexts(page: Page, heading: string, sections: [caption: string, text: string][]): void {
  const blocks = sections.flatMap(([caption, text]) => [
    el(
      "div",
      { class: "caption" },
      el("span", { class: "meta" }, caption),
      button("Copy", () => page.copy(text), { class: "quiet" }),
    ),
    el("pre", { tabindex: "0" }, clip(text, MAX_SHOWN_LENGTH)),
  ]);
  const dialog = openDialog(
    heading,
    "reader",
    dialogHead(heading, () => dialog.close()),
    ...blocks,
  );
}

export function showItem(page: Page, { id = 0, label, state }: ContextItem): void {
  page.withSession(async (sessionId) => {
    const { text, shown } = await api.contextItem(sessionId, id);
    const whole = state === "hidden" ? "Hidden from the model" : "As the model sees it";
    showTexts(
      page,
      clip(label, 60),
      shown === undefined
        ? [[whole, text]]
        : [
            ["As the model sees it", shown],
            ["The whole text", text],
          ],
    );
  });
}

export function showRequest(page: Page): void {
  page.withSession(async (id) => {
    const { wasSent, body } = await api.lastRequest(id);
    const caption = wasSent
      ? "The body as it was sent, with keys removed"
      : "None has been sent since br0agent started. This is the body of the next, with keys removed";
    showTexts(page, "The last request", [[caption, JSON.stringify(body, null, 2)]]);
  });
}

function textField(
  label: string,
  attributes: Record<string, string> = {},
): [HTMLElement, HTMLTextAreaElement] {
  const input = el("textarea", { rows: "4", ...attributes });
  return [el("label", { class: "field" }, label, input), input];
}

/** `later` holds the items that a range from this one may end at. */
export function askToHide(page: Page, item: ContextItem, later: readonly ContextItem[]): void {
  const { sessionId = "" } = page.state;
  const [noteField, note] = textField("A note in its place (optional)");
  const end = picker("Up to", () => {});
  const choices = later.map(({ id, label }) => ({ value: String(id), label: `#${id} ${label}` }));
  end.update([{ value: "", label: "Only this item" }, ...choices], "");
  const words = el(
    "p",
    {},
    `The model will no longer see "${item.label}". It stays in the transcript. A range leaves out prompts, rules and what is pinned.`,
  );
  ask({
    heading: "Hide from the model",
    content: [words, el("label", { class: "field" }, "Up to", end.element), noteField],
    confirmLabel: "Hide",
    onConfirm() {
      const ids = [end.element.value === "" ? `${item.id}` : `${item.id}-${end.element.value}`];
      return api.editContext(sessionId, { op: "hide", ids, text: note.value });
    },
  });
}

export function askToRewrite(page: Page, { id = 0, label }: ContextItem): void {
  const { sessionId = "" } = page.state;
  const [field, input] = textField(`What the model sees in place of "${label}"`, {
    rows: "8",
    required: "",
  });
  page.withSession(async () => {
    const { text } = await api.contextItem(sessionId, id);
    input.value ||= text;
  });
  ask({
    heading: "Rewrite for the model",
    content: [field],
    confirmLabel: "Rewrite",
    isWide: true,
    onConfirm: () =>
      api.editContext(sessionId, { op: "rewrite", ids: [`${id}`], text: input.value }),
  });
}
