// A page as Markdown for a model: its main content, without what only a browser has a use for.
import { oneLine, parseUrl } from "../../protocol/text.ts";
import { BLOCKS, findAll, namesIn, parseHtml, type Element, type HtmlNode } from "./html-tree.ts";

const UNREAD = namesIn("title noscript svg template nav select canvas dialog audio video object");
const CODE = namesIn("code kbd samp tt");
const EMPHASIS = new Map(Object.entries({ b: "**", strong: "**", i: "*", em: "*", del: "~~" }));
const SHIFTS = new Map(Object.entries({ sup: "^", sub: "_" }));
const MAX_SPAN = 100;
/** Addresses, indents and empty cells multiply what a page holds. Past this they are left out. */
const MAX_ADDED_LENGTH = 20_000_000;
const EMPTY_CELL = " | ";
const LANGUAGE = /\b(?:language|lang|highlight-source)-([\w+#-]+)/;

const named = (names: string) => (element: Element) => names.split(" ").includes(element.name);

/** React streams the slow parts of a page in hidden blocks, and moves them into place by script. */
const isStreamed = ({ attributes }: Element): boolean => /^S:\w+$/.test(attributes.get("id") ?? "");

const isMain = ({ name, attributes }: Element): boolean =>
  name === "main" || attributes.get("role") === "main";

function isUnread(element: Element): boolean {
  const { name, attributes } = element;
  if (attributes.get("role") === "tabpanel" || isStreamed(element)) return false;
  const isHidden = attributes.has("hidden") || attributes.get("aria-hidden") === "true";
  const isUndisplayed = /display:\s*none/i.test(attributes.get("style") ?? "");
  return UNREAD.has(name) || isHidden || isUndisplayed || attributes.get("role") === "navigation";
}

function withoutUnread(element: Element): Element {
  const children = element.children.flatMap((child): HtmlNode[] => {
    if (typeof child === "string") return [child];
    return isUnread(child) ? [] : [withoutUnread(child)];
  });
  return { ...element, children };
}

function textOf(node: HtmlNode): string {
  if (typeof node === "string") return node;
  const text = node.children.map(textOf).join("");
  const endsLine = node.name === "br" || (node.name === "div" && !text.endsWith("\n"));
  return endsLine ? `${text}\n` : text;
}

function backticksFor(code: string, fewest: number): string {
  const runs = code.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), fewest));
}

/** White space at either end stays outside the marks. */
function wrap(text: string, mark: (inner: string) => string): string {
  const inner = oneLine(text);
  if (inner === "") return text;
  const spaceFor = (character = ""): string => (/\s/.test(character) ? " " : "");
  return spaceFor(text[0]) + mark(inner) + spaceFor(text.at(-1));
}

function codeSpan(code: string): string {
  const marks = backticksFor(code, 1);
  return marks.length > 1 ? `${marks} ${code} ${marks}` : marks + code + marks;
}

function codeBlock(element: Element): string {
  const code = textOf(element).replace(/^\n/, "").trimEnd();
  const classes = [element, ...findAll(element, named("code"))].map((one) =>
    one.attributes.get("class"),
  );
  const fence = backticksFor(code, 3);
  return code && `${fence}${LANGUAGE.exec(classes.join(" "))?.[1] ?? ""}\n${code}\n${fence}`;
}

function indent(text: string, first: string, others: string): string {
  return text && first + text.replace(/\n(?=.)/g, `\n${others}`);
}

/** A link or an emphasis may be put around whole blocks. */
function holdsBlocks(element: Element): boolean {
  return element.children.some(
    (child) => typeof child !== "string" && (BLOCKS.has(child.name) || holdsBlocks(child)),
  );
}

/** Each cell in the column that a browser gives it. Where one spans others, those are empty. */
function gridOf(table: Element, affords: (length: number) => boolean): (Element | undefined)[][] {
  const takenUntil: number[] = [];
  const grid: (Element | undefined)[][] = [];
  for (const [rowIndex, row] of findAll(table, named("tr")).entries()) {
    const cells: (Element | undefined)[] = [];
    for (const cell of findAll(row, named("td th"))) {
      const span = (name: string): number =>
        Math.min(Number(cell.attributes.get(name)) || 1, MAX_SPAN);
      const start = cells.length;
      while ((takenUntil[cells.length] ?? 0) > rowIndex) cells.push(undefined);
      for (let column = 0; column < span("colspan"); column++) {
        takenUntil[cells.length] = rowIndex + span("rowspan");
        cells.push(column === 0 ? cell : undefined);
      }
      if (!affords((cells.length - start) * EMPTY_CELL.length)) return [];
    }
    grid.push(cells);
  }
  return grid;
}

class Writer {
  private room = MAX_ADDED_LENGTH;

  constructor(private readonly base: string) {}

  blocks({ children }: Element, gap = "\n\n"): string {
    const blocks: string[] = [];
    let line = "";
    function endLine(): void {
      const lines = line.split("\n").map(oneLine);
      blocks.push(lines.filter(Boolean).join("\n"));
      line = "";
    }
    for (const child of children) {
      if (typeof child === "string" || !this.isBlock(child)) {
        line += this.inline(child);
      } else {
        endLine();
        blocks.push(this.block(child));
      }
    }
    endLine();
    return blocks.filter(Boolean).join(gap);
  }

  private affords(length: number): boolean {
    return (this.room -= length) >= 0;
  }

  /** The text with its margin, or without where there is no room for that. */
  private withMargin(text: string, add: () => string): string {
    const wider = this.room > 0 ? add() : text;
    return this.affords(wider.length - text.length) ? wider : text;
  }

  private isBlock(element: Element): boolean {
    return BLOCKS.has(element.name) || (!this.linkOf(element) && holdsBlocks(element));
  }

  private block(element: Element): string {
    const { name } = element;
    if (/^h[1-6]$/.test(name)) {
      return indent(oneLine(this.inline(element)), `${"#".repeat(Number(name[1]))} `, "");
    }
    if (name === "hr") return "---";
    if (name === "pre") return codeBlock(element);
    if (name === "ul" || name === "ol" || name === "menu") return this.list(element);
    if (name === "table") return this.table(element);
    const content = this.blocks(element);
    if (name !== "blockquote" || content === "") return content;
    return this.withMargin(content, () => `> ${content.replaceAll("\n", "\n> ")}`);
  }

  private list(list: Element): string {
    let number = Number.parseInt(list.attributes.get("start") ?? "") || 1;
    const items = list.children.map((child) => {
      if (typeof child === "string") return oneLine(child);
      if (child.name !== "li") return this.blocks({ ...list, children: [child] });
      const marker = list.name === "ol" ? `${number++}. ` : "- ";
      const content = this.blocks(child, "\n");
      return this.withMargin(content, () => indent(content, marker, " ".repeat(marker.length)));
    });
    return items.filter(Boolean).join("\n");
  }

  private table(table: Element): string {
    const isLayout = findAll(table, named("table pre h1 h2 h3")).length > 0;
    if (isLayout) return this.blocks(table);
    const grid = gridOf(table, (length) => this.affords(length));
    const rows = grid.map((cells) =>
      cells.map((cell) => (cell ? oneLine(this.inline(cell)).replaceAll("|", "\\|") : "")),
    );
    const width = rows.reduce((most, cells) => Math.max(most, cells.length), 0);
    if (width < 2) return this.blocks(table);
    const [head = [], ...body] = rows;
    const columns = Array.from({ length: width }, (_, index) => head[index] ?? "");
    const lines = [columns, columns.map(() => "---"), ...body.filter((cells) => cells.length > 0)];
    const captions = findAll(table, named("caption")).map((one) => `${this.blocks(one)}\n\n`);
    return captions.join("") + lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  }

  /** A link within the page says nothing that its text does not. */
  private linkOf({ name, attributes }: Element): string | undefined {
    const target =
      name === "a" || name === "img" ? attributes.get(name === "a" ? "href" : "src") : "";
    if (!target || target.startsWith("#") || !this.affords(this.base.length)) return undefined;
    const url = parseUrl(target, this.base);
    return url && /^(https?|mailto):$/.test(url.protocol) ? url.href : undefined;
  }

  private inline(node: HtmlNode): string {
    if (typeof node === "string") return node.replace(/\s+/g, " ");
    const { name, attributes, children } = node;
    const link = this.linkOf(node);
    if (name === "br") return "\n";
    if (CODE.has(name)) return wrap(textOf(node), codeSpan);
    if (name === "img") {
      return wrap(attributes.get("alt") ?? "", (alt) => (link ? `![${alt}](${link})` : alt));
    }
    const text = children.map((child) => this.inline(child)).join("");
    const mark = EMPHASIS.get(name);
    if (link) return wrap(text, (label) => (label === link ? link : `[${label}](${link})`));
    if (mark) return wrap(text, (inner) => mark + inner + mark);
    if (SHIFTS.has(name)) return wrap(text, (inner) => `${SHIFTS.get(name)}(${inner})`);
    return BLOCKS.has(name) ? ` ${text} ` : text;
  }
}

function forwardingNote(page: Element, base: string): string {
  const refresh = findAll(
    page,
    (one) => one.attributes.get("http-equiv")?.toLowerCase() === "refresh",
  );
  const target = /url\s*=\s*['"]?([^'"]+)/i.exec(refresh[0]?.attributes.get("content") ?? "")?.[1];
  const url = target && parseUrl(target, base);
  return url ? `(This page sends its reader on to ${url.href})` : "";
}

/** Empty for a page with no text but its title. */
export function htmlToMarkdown(html: string, address: string): string {
  const whole = parseHtml(html);
  const base = findAll(whole, named("base"))[0]?.attributes.get("href") ?? "";
  const writer = new Writer(parseUrl(base, address)?.href ?? address);
  const page = withoutUnread(whole);
  const hasMain = findAll(page, isMain).length > 0;
  const parts = hasMain ? findAll(page, (one) => isMain(one) || isStreamed(one)) : [];
  const content = writer.blocks({ ...page, children: parts }) || writer.blocks(page);
  const text = [content, forwardingNote(whole, address)].filter(Boolean).join("\n\n");
  if (text === "") return "";
  const title = findAll(whole, named("title svg")).find(named("title"));
  const heading = title && !/^# /m.test(text) ? indent(oneLine(textOf(title)), "# ", "") : "";
  return [heading, text].filter(Boolean).join("\n\n");
}
