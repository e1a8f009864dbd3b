import { clip, parseUrl } from "../../protocol/text.ts";
import { ToolError } from "../tool.ts";

/** Such as `example.com/page` or `localhost:3000`. */
const BARE_HOST = /^(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?(?:$|[/?#])/i;
const LOCAL_HOST = /^(?:localhost|[\d.]+|\[.*\])(?:$|[:/?#])/i;

export function requireWebUrl(url: URL | undefined, typed: string): URL {
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new ToolError(`"${clip(typed, 200)}" is not an http or https address.`);
  }
  // It could make one site's address look like another's, to a rule or to the user.
  if (url.username || url.password) throw new ToolError("An address may not hold a login.");
  return url;
}

/** The scheme may be left out. */
export function webUrl(typed: string): URL {
  const text = typed.trim();
  const scheme = LOCAL_HOST.test(text) ? "http://" : "https://";
  return requireWebUrl(parseUrl(BARE_HOST.test(text) ? scheme + text : text), typed);
}
