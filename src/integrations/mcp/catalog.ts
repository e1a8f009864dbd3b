// What a server offers, under names that every backend accepts.
import { shortHash } from "../../config/models.ts";
import { MCP_PREFIX } from "../../protocol/extensions.ts";
import { itemsOf } from "../../protocol/loose.ts";
import { anyObject, array, boolean, nonBlank, object, optional } from "../../protocol/schema.ts";
import { string, withDefault, type Infer } from "../../protocol/schema.ts";
import { noteSpellings } from "../../tools/spellings.ts";
import type { Connection } from "./connection.ts";
import { mirrorsOf } from "./headers.ts";
import { HttpTransport } from "./http.ts";
import { STATELESS_VERSION } from "./transport.ts";
import type { RequestOptions } from "./watch.ts";

const MAX_NAME_LENGTH = 64;
const MAX_SERVER_LENGTH = 24;
const HASH_LENGTH = 6;

const described = { name: nonBlank(), title: optional(string()), description: optional(string()) };
const toolSchema = object({ ...described, inputSchema: withDefault(anyObject, {}) });
const promptSchema = object({
  ...described,
  arguments: withDefault(array(object({ name: string(), required: optional(boolean()) })), []),
});
export type OfferedTool = Infer<typeof toolSchema>;
export type OfferedPrompt = Infer<typeof promptSchema>;

export interface Catalog {
  /** By the name that the model uses. */
  tools: Map<string, OfferedTool>;
  prompts: OfferedPrompt[];
  hasResources: boolean;
  /** What was left out, and why. */
  problem?: string;
}

export const EMPTY_CATALOG: Catalog = { tools: new Map(), prompts: [], hasResources: false };

const cleaned = (name: string): string => name.replace(/[^\w-]/g, "_");

function withHash(name: string, original: string, length: number): string {
  return `${name.slice(0, length - HASH_LENGTH - 1)}-${shortHash(original).slice(-HASH_LENGTH)}`;
}

/** No server's prefix begins with another's, so the part before the tool holds no "__". */
export function prefixOf(server: string): string {
  const name = cleaned(server).replace(/_+/g, "_").replace(/_$/, "");
  const fits = name === server && name !== "" && name.length <= MAX_SERVER_LENGTH;
  return `${MCP_PREFIX}${fits ? name : withHash(name, server, MAX_SERVER_LENGTH)}__`;
}

/** Lets the user's patterns find a tool whose `name` is not made of the names that they know. */
export function noteOrigin(name: string, server: string, tool: string): void {
  const prefix = prefixOf(server);
  const under = (start: string): string[] => [start + name.slice(prefix.length), start + tool];
  const written = under(`${MCP_PREFIX}${server}__`);
  // The server "a__b" would pass for a tool of the server "a".
  const isAmbiguous = `${server}_`.includes("__");
  noteSpellings(name, {
    own: [...under(prefix), ...(isAmbiguous ? [] : written)],
    alike: [...written, ...under(`${MCP_PREFIX}${cleaned(server)}__`)],
  });
}

/** For a tool that br0agent adds to a server's own. */
export function nameOfOurs(server: string, tool: string): string {
  const name = prefixOf(server) + tool;
  noteOrigin(name, server, tool);
  return name;
}

/** A name that needs no change is never taken by one that does, since the user's rules hold it. */
export function named(server: string, tools: readonly OfferedTool[]): Map<string, OfferedTool> {
  const prefix = prefixOf(server);
  const originals = new Set(tools.map(({ name }) => prefix + name));
  const byName = new Map<string, OfferedTool>();
  for (const tool of tools) {
    const name = prefix + cleaned(tool.name);
    const isFree = name === prefix + tool.name || !(originals.has(name) || byName.has(name));
    const fits = isFree && name.length <= MAX_NAME_LENGTH;
    byName.set(fits ? name : withHash(name, tool.name, MAX_NAME_LENGTH), tool);
  }
  for (const [name, tool] of byName) noteOrigin(name, server, tool.name);
  return byName;
}

/** Over stateless HTTP, a tool whose header marks break the rules must not be called. */
function routable(tools: OfferedTool[], { transport, version }: Connection): OfferedTool[] {
  if (!(transport instanceof HttpTransport) || version !== STATELESS_VERSION) return tools;
  return tools.filter(({ name, inputSchema }) => {
    const mirrors = mirrorsOf(inputSchema);
    if (mirrors) transport.mirrors.set(name, mirrors);
    return mirrors !== undefined;
  });
}

export async function readCatalog(
  server: string,
  connection: Connection,
  options: RequestOptions,
): Promise<Catalog> {
  const list = async (kind: string): Promise<unknown[]> =>
    connection.offers(kind) ? connection.list(`${kind}/list`, kind, options) : [];
  // Its tools are of use even where its prompts cannot be had.
  const [listed, prompts] = await Promise.all([list("tools"), list("prompts").catch(() => [])]);
  const tools = routable(itemsOf(toolSchema, listed), connection);
  const faulty = listed.length - tools.length;
  return {
    tools: named(server, tools),
    prompts: itemsOf(promptSchema, prompts),
    hasResources: connection.offers("resources"),
    problem: faulty > 0 ? `${faulty} of its tools are malformed, and are left out` : undefined,
  };
}
