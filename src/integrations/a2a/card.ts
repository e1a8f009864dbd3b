// Finds where an agent takes its requests, from the card that it publishes.
import type { PeerAddress } from "../../config/peers.ts";
import { field, itemsOf } from "../../protocol/loose.ts";
import { isObject, object, optional, string } from "../../protocol/schema.ts";
import { parseUrl } from "../../protocol/text.ts";
import { faultOf, readJson, send, type Target } from "./http.ts";

export interface Endpoint extends Target {
  tenant?: string;
  canStream: boolean;
}

const CARD_PATH = "/.well-known/agent-card.json";
const interfaceSchema = object({
  url: string(),
  protocolBinding: string(),
  protocolVersion: optional(string()),
  tenant: optional(string()),
});

/** One server may hold several agents, each under a path of its own. */
function placesOf(address: URL): URL[] {
  if (address.pathname.endsWith(".json")) return [address];
  const paths = new Set([address.pathname.replace(/\/+$/, "") + CARD_PATH, CARD_PATH]);
  return [...paths].map((path) => new URL(address.origin + path + address.search));
}

async function readCard({ url: address, headers }: Target, signal: AbortSignal): Promise<unknown> {
  for (const url of placesOf(address)) {
    const response = await send({ url, headers }, signal);
    const card = await readJson(response);
    if (response.statusCode === 200 && isObject(card)) return card;
    if (response.statusCode !== 404) throw faultOf(response, "an agent card");
  }
  throw new Error(`it has no agent card at ${CARD_PATH}`);
}

export async function findEndpoint(
  { url: typed, headers }: PeerAddress,
  signal: AbortSignal,
): Promise<Endpoint> {
  const address = new URL(typed);
  const card = await readCard({ url: address, headers }, signal);
  const offers = itemsOf(interfaceSchema, field(card, "supportedInterfaces"))
    .filter(({ protocolBinding }) => protocolBinding === "JSONRPC")
    .filter(({ protocolVersion }) => /^1\b/.test(protocolVersion || "1"))
    .map(({ url, tenant }) => ({ url: parseUrl(url, address), tenant: tenant || undefined }));
  const { url, tenant } =
    offers.find((offer) => offer.url?.origin === address.origin) ?? offers[0] ?? {};
  if (!url) throw new Error("its card does not offer A2A 1.0 over JSON-RPC");
  if (url.origin !== address.origin) {
    throw new Error(
      `its card names another server, ${url.origin}; if you trust that, make it the url`,
    );
  }
  return { url, headers, tenant, canStream: field(card, "capabilities", "streaming") === true };
}
