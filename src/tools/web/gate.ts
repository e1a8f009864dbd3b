// Decides which addresses the model may reach. Only an address that has passed here is dialled.
import { promises as dns } from "node:dns";
import { notedInstance } from "../../config/instances.ts";
import { kindOfAddress } from "../../platform/address-kinds.ts";
import { bare } from "../../platform/addresses.ts";
import { ToolError, type ToolContext } from "../tool.ts";

export interface Gate {
  resolve(host: string): Promise<string[]>;
  /** Why the address may not be dialled, if so. */
  refusal(address: string, port: number): string | undefined;
}

export class Refused extends ToolError {}

type Circumstances = Pick<ToolContext, "config" | "locations" | "ownPorts">;

/** Not every system knows that all names under "localhost" are this machine. */
async function lookUp(host: string): Promise<string[]> {
  if (/(^|\.)localhost\.?$/.test(host)) return ["127.0.0.1", "::1"];
  return (await dns.lookup(host, { all: true })).map(({ address }) => address);
}

export function gateFor(
  { config, locations, ownPorts }: Circumstances,
  { allowsLoopback = false } = {},
): Gate {
  function refusal(address: string, port: number): string | undefined {
    const kind = kindOfAddress(address);
    const isOwn = (): boolean => ownPorts.has(port) || !!notedInstance(locations.homes.data, port);
    if (kind === "loopback" && isOwn()) return "is br0agent's own address, which is never opened";
    const isOpen = kind === "public" || (kind === "loopback" && allowsLoopback);
    if (isOpen || config.tools.allowPrivateFetch) return undefined;
    return `is a ${kind} address (${address}), which takes the user's tools.allowPrivateFetch`;
  }
  return { resolve: lookUp, refusal };
}

/** The host's addresses, if every one of them may be dialled. */
export async function admit(gate: Gate, host: string, port: number): Promise<string[]> {
  const addresses = await gate.resolve(bare(host));
  const refusal = addresses.map((address) => gate.refusal(address, port)).find(Boolean);
  if (refusal) throw new Refused(`Refused: ${host}:${port} ${refusal}.`);
  return addresses;
}
