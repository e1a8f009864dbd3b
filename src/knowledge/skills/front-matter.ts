// Reads the YAML at the top of a Markdown file as people write it, which is often not valid YAML:
// a colon in a plain value, a quote left open, a wrapped line with no indent. Each value is text.

export interface Field {
  key: string;
  value: string;
  /** As they stand in the file, so that a rewrite can keep them. */
  lines: string[];
}

export interface FrontMatter {
  fields: Field[];
  body: string;
}

const OPENING = /^---\s*$/;
const CLOSING = /^(---|\.\.\.)\s*$/;
const KEY = /^(\s*)["']?([A-Za-z][\w-]{0,63})["']?[ \t]?:(?!\/\/)/;
const BLOCK_MARK = /^[|>][+\-\d]{0,2}(\s+#.*)?$/;
const COMMENT = /^\s*#/;
const ESCAPE = /\\(u[\da-fA-F]{4}|[^])/g;
const ESCAPED: Record<string, string> = { n: "\n", t: "\t", '"': '"', "\\": "\\", "/": "/" };

function unescaped(text: string): string {
  return text.replace(ESCAPE, (whole, code: string) =>
    code.length > 1 ? String.fromCharCode(parseInt(code.slice(1), 16)) : (ESCAPED[code] ?? whole),
  );
}

/** The text between the quotes, where they enclose the whole value. */
function unquoted(text: string): string | undefined {
  const [quote] = text;
  if (quote !== '"' && quote !== "'") return undefined;
  const end = text.lastIndexOf(quote);
  const rest = text.slice(end + 1);
  if (end === 0 || (rest !== "" && !COMMENT.test(rest))) return undefined;
  const inner = text.slice(1, end);
  return quote === "'" ? inner.replaceAll("''", "'") : unescaped(inner);
}

function valueOf([first = "", ...rest]: string[]): string {
  const start = first.replace(KEY, "").trim();
  const isBlock = BLOCK_MARK.test(start);
  const lines = isBlock ? rest : [start, ...rest.filter((line) => !COMMENT.test(line))];
  const joined = lines.map((line) => line.trim()).join(isBlock && start[0] === "|" ? "\n" : " ");
  return isBlock ? joined.trim() : (unquoted(joined.trim()) ?? joined.trim());
}

/** A key is one that is indented no further than the first. */
function fieldsIn(header: readonly string[]): Field[] {
  const fields: Omit<Field, "value">[] = [];
  let margin = Infinity;
  for (const line of header) {
    const [, indent = "", key] = KEY.exec(line) ?? [];
    if (key !== undefined && indent.length <= margin) {
      margin = indent.length;
      fields.push({ key: key.toLowerCase().replaceAll("_", "-"), lines: [line.slice(margin)] });
    } else {
      fields.at(-1)?.lines.push(line.slice(0, margin).trim() === "" ? line.slice(margin) : line);
    }
  }
  return fields.map((field) => ({ ...field, value: valueOf(field.lines) }));
}

/** Gives what is wrong, as the rest of a sentence, where there is no front matter. */
export function readFrontMatter(text: string): FrontMatter | string {
  const lines = text.trimStart().split(/\r\n?|\n/);
  if (!OPENING.test(lines[0] ?? "")) return "it does not begin with a line of ---";
  const end = lines.findIndex((line, index) => index > 0 && CLOSING.test(line));
  if (end < 0) return "its front matter has no closing line of ---";
  const body = lines.slice(end + 1).join("\n");
  return { fields: fieldsIn(lines.slice(1, end)), body: body.trim() };
}

export function valueAt({ fields }: FrontMatter, key: string): string {
  return fields.findLast((field) => field.key === key)?.value ?? "";
}

/** Valid YAML, for the other programs that read the same file. */
export function fieldOf(key: string, value: string): Field {
  const isPlain =
    /^\p{L}[\p{L}\p{N} .,;()/_-]*$/u.test(value) &&
    !/^(true|false|null|yes|no|on|off)$/i.test(value);
  return { key, value, lines: [`${key}: ${isPlain ? value : JSON.stringify(value)}`] };
}

export function writeFrontMatter({ fields, body }: FrontMatter): string {
  return ["---", ...fields.flatMap(({ lines }) => lines), "---", "", body, ""].join("\n");
}
