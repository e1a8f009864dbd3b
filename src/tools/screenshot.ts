import { fileURLToPath } from "node:url";
import { TOOL } from "../protocol/names.ts";
import { boolean, integer, nonBlank, object, withDefault } from "../protocol/schema.ts";
import { defineTool, ToolError } from "./tool.ts";
import { webUrl } from "./web/address.ts";

/** Without a scheme, "index.html" could be a host too. It is one only with a port, or if local. */
const ADDRESS = /^(?:[a-z][a-z\d+.-]+:|localhost(?:$|\/)|[\d.]+:\d|\[[\da-f:]+\]|www\.)/i;

function pathOf(fileUrl: string): string {
  try {
    return fileURLToPath(fileUrl) + (/[?#].*/.exec(fileUrl)?.[0] ?? "");
  } catch {
    throw new ToolError("That is not the address of a file on this machine. Give its path.");
  }
}

/** An address, or a path. */
function targetOf(typed: string): URL | string {
  const text = typed.trim();
  if (/^file:/i.test(text)) return pathOf(text);
  return ADDRESS.test(text) ? webUrl(text) : text;
}

export const screenshot = defineTool({
  name: TOOL.screenshot,
  description: "See a web page, a dev server or an HTML file, with its console errors.",
  effect: "read",
  runsAlone: true,
  input: object({
    url: nonBlank("Or a path"),
    width: withDefault(integer({ min: 200, max: 3840 }), 1280),
    full_page: withDefault(boolean(), false),
    wait_ms: withDefault(integer({ max: 30_000 }), 0),
  }),
  subject({ url }, files) {
    const target = targetOf(url);
    return typeof target === "string"
      ? { paths: files.namesOf(target) }
      : { paths: [], url: target };
  },
  title: ({ url }) => `Screenshot of ${String(targetOf(url))}`,
  async run({ url, width, full_page, wait_ms }, context) {
    const { takeScreenshot } = await import("./screenshot/take.ts");
    return takeScreenshot(
      targetOf(url),
      { width, isFullPage: full_page, waitMs: wait_ms },
      context,
    );
  },
});
