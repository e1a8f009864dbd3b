// `br0agent stop`. An instance that answers is asked to end itself. A process is killed only when
// br0agent's own note names it, never on the word of whatever holds the port.
import { notedInstance } from "../config/instances.ts";
import { findLocations } from "../config/locations.ts";
import { readConfigOnly } from "../config/settings.ts";
import { sleep } from "../platform/async.ts";
import { findPortOwner, isPortHeld } from "../platform/port.ts";
import { pidOf } from "../platform/process-identity.ts";
import { killMarked, killTree } from "../platform/process-tree.ts";
import { AppError } from "../protocol/errors.ts";
import type { Arguments } from "./arguments.ts";
import { answersAsBr0agent, askInstance, describeStranger } from "./instance.ts";
import type { Address } from "./instance.ts";

const TOTAL_WAIT_MS = 5000;
const ORDERLY_WAIT_MS = 2500;
const POLL_MS = 25;

function findAddress(args: Arguments): Address & { dataFolder: string } {
  const { BR0AGENT_HOME, BR0AGENT_CONFIG, WEBAGENT_CONFIG } = process.env;
  const withoutModels = { BR0AGENT_HOME, BR0AGENT_CONFIG, WEBAGENT_CONFIG };
  const locations = findLocations({ config: args.flags.get("--config") }, withoutModels);
  const dataFolder = locations.homes.data;
  try {
    const { port, local } = readConfigOnly(locations, process.env);
    return { port: args.port ?? port, token: local.token, dataFolder };
  } catch (error) {
    // A config that has been broken since must not keep the user from stopping a known port.
    if (args.port === undefined) throw error;
    return { port: args.port, token: undefined, dataFolder };
  }
}

async function becomesFree(port: number, deadline: number): Promise<boolean> {
  while (await isPortHeld(port)) {
    if (Date.now() >= deadline) return false;
    await sleep(POLL_MS);
  }
  return true;
}

/** Only on Linux does a note prove by itself that its process is still the same one. */
function killNoted(dataFolder: string, port: number): boolean {
  const identity = notedInstance(dataFolder, port);
  if (identity === undefined) return false;
  if (process.platform !== "linux" && findPortOwner(port) !== pidOf(identity)) return false;
  killTree(pidOf(identity));
  killMarked(`${identity}/`);
  return true;
}

async function askToEnd(address: Address): Promise<boolean> {
  if (!(await answersAsBr0agent(address))) return false;
  await askInstance(address, "POST", "/api/shutdown");
  return true;
}

async function endInstance(address: Address, dataFolder: string): Promise<void> {
  const startedAt = Date.now();
  const { port } = address;
  const wasAsked = await askToEnd(address);
  if (wasAsked && (await becomesFree(port, startedAt + ORDERLY_WAIT_MS))) return;
  const wasKilled = killNoted(dataFolder, port);
  // One that has a note, but could not be proved to hold the port, may only be slow.
  const mayBeSlow = !wasKilled && notedInstance(dataFolder, port) !== undefined;
  const isEnding = wasKilled || wasAsked || (mayBeSlow && (await askToEnd(address)));
  if (await becomesFree(port, isEnding ? startedAt + TOTAL_WAIT_MS : 0)) return;
  const message = wasKilled
    ? `The br0agent on port ${port} was killed, but the port is still held; try again.`
    : `${describeStranger(port, findPortOwner(port))}, which was left running.`;
  throw new AppError("port_in_use", message);
}

export async function stop(args: Arguments): Promise<number> {
  const { dataFolder, ...address } = findAddress(args);
  const { port } = address;
  if (args.flags.has("--print-port")) {
    process.stdout.write(`${port}\n`);
  } else if (port !== 0 && (await isPortHeld(port))) {
    await endInstance(address, dataFolder);
    process.stdout.write(`Stopped br0agent on port ${port}.\n`);
  } else {
    process.stdout.write(`Nothing is running on port ${port}.\n`);
  }
  return 0;
}
