import { TOOL } from "../protocol/names.ts";
import { integer, nonBlank, object, withDefault } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";
import { webUrl } from "./web/address.ts";

export const webfetch = defineTool({
  name: TOOL.webfetch,
  description: "Read a web page as Markdown.",
  effect: "read",
  input: object({ url: nonBlank(), offset: withDefault(integer(), 0) }),
  subject: ({ url }) => ({ paths: [], url: webUrl(url) }),
  title: ({ url }) => `Fetch ${webUrl(url).href}`,
  async run({ url, offset }, context) {
    const { fetchPage } = await import("./web/fetch-page.ts");
    return fetchPage(webUrl(url), offset, context);
  },
});
