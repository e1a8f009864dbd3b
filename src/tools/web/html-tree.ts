// Parses HTML as it is found in the wild, in one pass. It aims at the text, not at a browser's tree.
import { decodeReference } from "../../protocol/entities.ts";
import { decodeWestern } from "./charset.ts";

export interface Element {
  name: string;
  attributes: Map<string, string>;
  children: HtmlNode[];
}
export type HtmlNode = Element | string;

export const namesIn = (list: string): Set<string> => new Set(list.split(/\s+/));

export const BLOCKS = namesIn(`address article aside blockquote body caption center dd details div
  dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main menu nav ol p
  pre section summary table tbody td tfoot th thead tr ul`);
const EMPTY = namesIn("area base br col embed hr img input link meta source track wbr");
/** These hold text up to their end tag, whatever it looks like. */
const RAW = namesIn("script style textarea title iframe noembed noframes");
const ROW_PARTS = "tr td th";
/** By start tag: the open elements that it ends, and those behind which it does not look. */
const ENDS = new Map(
  [
    ["li", "li", "ul ol menu table"],
    ["dt dd", "dt dd", "dl table"],
    ["td th", "td th", "tr table"],
    ["tr", ROW_PARTS, "table"],
    ["thead tbody tfoot", `thead tbody tfoot ${ROW_PARTS}`, "table"],
    ["a", "a", "table"],
  ].flatMap(([starts = "", ended = "", bounds = ""]) =>
    [...namesIn(starts)].map((name) => [name, [namesIn(ended), namesIn(bounds)]] as const),
  ),
);
/** Deeper elements are laid side by side, so that nothing which walks the tree can overflow. */
const MAX_DEPTH = 150;

const MARKUP = /<(?:(\/?)([a-z][^\s/>]*)|!--|[!?/])/gi;
const ATTRIBUTE = /[\s/]*([^\s/>][^\s/>=]*)(?:\s*=\s*(?:"([^"]*)"?|'([^']*)'?|([^\s>]*)))?/y;
const REFERENCE = /&(?:#\d{1,7}|#x[\da-f]{1,6}|\w{2,8});/gi;

/** Old pages number their quotes and dashes as windows-1252 does. */
function decodeReferences(text: string): string {
  return text.replace(REFERENCE, (reference) =>
    decodeReference(reference).replace(/[\x80-\x9f]/, (control) =>
      decodeWestern(Buffer.from(control, "latin1")),
    ),
  );
}

class Parser {
  readonly root: Element = { name: "", attributes: new Map(), children: [] };
  private readonly open: Element[] = [];
  private position = 0;

  constructor(private readonly html: string) {
    while (this.position < html.length) this.step();
  }

  private step(): void {
    MARKUP.lastIndex = this.position;
    const found = MARKUP.exec(this.html);
    this.add(decodeReferences(this.html.slice(this.position, found?.index)));
    this.position = found ? MARKUP.lastIndex : this.html.length;
    if (!found) return;
    const [opening, slash, name] = found;
    if (name && !slash) return this.startTag(name.toLowerCase());
    if (opening === "<!--") this.position -= 2;
    this.skipPast(opening === "<!--" ? "-->" : ">");
    if (name) this.closeFrom(this.open.findLastIndex((one) => one.name === name.toLowerCase()));
  }

  private startTag(name: string): void {
    const element: Element = { name, attributes: this.readAttributes(), children: [] };
    const attributesEnd = this.position;
    this.skipPast(">");
    const isClosed = EMPTY.has(name) || this.html.slice(attributesEnd, this.position).includes("/");
    this.closeImplied(name);
    this.add(element);
    if (isClosed) return;
    if (RAW.has(name)) element.children.push(this.readRawText(name));
    else if (this.open.length < MAX_DEPTH) this.open.push(element);
  }

  private readAttributes(): Map<string, string> {
    const attributes = new Map<string, string>();
    ATTRIBUTE.lastIndex = this.position;
    for (let found = ATTRIBUTE.exec(this.html); found; found = ATTRIBUTE.exec(this.html)) {
      const [, name = "", double, single, unquoted] = found;
      attributes.set(name.toLowerCase(), decodeReferences(double ?? single ?? unquoted ?? ""));
      this.position = ATTRIBUTE.lastIndex;
    }
    return attributes;
  }

  private readRawText(name: string): string {
    const endTag = new RegExp(`</${name}[\\s/>]`, "gi");
    const start = (endTag.lastIndex = this.position);
    const end = (this.position = endTag.exec(this.html)?.index ?? this.html.length);
    this.skipPast(">");
    return name === "title" ? decodeReferences(this.html.slice(start, end)) : "";
  }

  private closeImplied(name: string): void {
    if (BLOCKS.has(name) && this.open.at(-1)?.name === "p") this.open.pop();
    const [ended, bounds] = ENDS.get(name) ?? [];
    if (!ended || !bounds) return;
    const bound = this.open.findLastIndex((one) => bounds.has(one.name));
    this.closeFrom(this.open.findIndex((one, depth) => depth > bound && ended.has(one.name)));
  }

  private closeFrom(depth: number): void {
    if (depth >= 0) this.open.length = depth;
  }

  private add(node: HtmlNode): void {
    if (node !== "") (this.open.at(-1) ?? this.root).children.push(node);
  }

  private skipPast(ending: string): void {
    const found = this.html.indexOf(ending, this.position);
    this.position = found < 0 ? this.html.length : found + ending.length;
  }
}

export function parseHtml(html: string): Element {
  return new Parser(html.replace(/\r\n?/g, "\n")).root;
}

/** In the document's order. It does not look inside one that it has found. */
export function findAll(parent: Element, isWanted: (element: Element) => boolean): Element[] {
  return parent.children.flatMap((child) => {
    if (typeof child === "string") return [];
    return isWanted(child) ? [child] : findAll(child, isWanted);
  });
}
