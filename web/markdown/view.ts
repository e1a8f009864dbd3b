import { el, type Component } from "../dom.ts";
import { containerView } from "./block-views.ts";
import { locationOfNode } from "./inline-nodes.ts";
import { InlineWriter } from "./inline-writer.ts";
import { markdownParser } from "./parser.ts";

export interface MarkdownHooks {
  onOpenFile(path: string, line: number): void;
  onCopy(text: string): void;
}

const MAX_PARSED_LENGTH = 1_000_000;

/** Update it with the whole text so far. Any text works, and one that only grew costs little. */
export function markdownView(hooks: MarkdownHooks): Component<string> {
  const element = el("div", { class: "markdown" });
  let blocks: ReturnType<typeof containerView> | undefined;
  const parse = markdownParser();
  let writer: InlineWriter | undefined;

  element.addEventListener("click", (event) => {
    const location = locationOfNode(event.target);
    if (location) hooks.onOpenFile(location.path, location.line);
  });

  function update(text: string): void {
    if (text.length > MAX_PARSED_LENGTH) {
      element.replaceChildren(el("pre", {}, text));
      blocks = undefined;
      return;
    }
    if (!blocks) element.replaceChildren();
    blocks ??= containerView(element);
    const { root, definitions } = parse(text);
    if (writer?.definitions !== definitions) writer = new InlineWriter(definitions);
    writer.applyChangedDefinitions();
    blocks.update(root, { writer, onCopy: (code) => hooks.onCopy(code) });
  }

  return { element, update };
}
