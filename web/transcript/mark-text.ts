function rangeOf(box: HTMLElement, text: string): Range | undefined {
  // Lower case may be longer than the text, so a place in the one is no place in the other.
  const pattern = new RegExp(text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "i");
  const walker = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const start = (node.textContent ?? "").search(pattern);
    if (start < 0) continue;
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, start + text.length);
    return range;
  }
  return undefined;
}

/** Marks a row and the text in it, and scrolls there. With no row it clears the mark. */
export function markText(box: HTMLElement | undefined, text: string, scroller: HTMLElement): void {
  scroller.querySelector(".slot.found")?.classList.remove("found");
  CSS.highlights.delete("found");
  if (!box) return;
  box.classList.add("found");
  const range = rangeOf(box, text);
  if (range) CSS.highlights.set("found", new Highlight(range));
  const inner = range?.startContainer.parentElement?.closest(".step-body");
  for (const frame of inner ? [inner, scroller] : [scroller]) {
    const { top, height } = range?.getBoundingClientRect() ?? { top: 0, height: 0 };
    const wanted = height > 0 ? top : box.getBoundingClientRect().top;
    frame.scrollTop += wanted - frame.getBoundingClientRect().top - frame.clientHeight / 3;
  }
}
