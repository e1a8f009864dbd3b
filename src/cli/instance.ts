// How one br0agent process finds another: by asking the port, or by the note that it left.
import { rmSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { dirname } from "node:path";
import { notedInstance, noteFile } from "../config/instances.ts";
import { makePrivateFolder, replacePrivateFile } from "../platform/atomic-file.ts";
import { readUpTo, sendRequest } from "../platform/http-client.ts";
import { ownIdentity } from "../platform/process-identity.ts";
import { toAppError } from "../protocol/errors.ts";
import { integer, object, oneOf, tryParse, tryParseJson } from "../protocol/schema.ts";
import { warn } from "./terminal.ts";

const NOTE_VERSION = 1;
const ANSWER_TIMEOUT_MS = 1000;
const MAX_ANSWER_BYTES = 64 * 1024;

const healthSchema = object({ name: oneOf(["br0agent"]), pid: integer({ min: 1 }) });

export interface Address {
  port: number;
  token: string | undefined;
}

/** Lets `stop` know this process for br0agent even when it hangs. Gives the way to take it back. */
export function leaveNote(dataFolder: string, port: number): () => void {
  const file = noteFile(dataFolder, port);
  try {
    makePrivateFolder(dirname(file));
    replacePrivateFile(file, JSON.stringify({ version: NOTE_VERSION, identity: ownIdentity() }));
  } catch (error) {
    warn(`${toAppError(error).message} Should this instance hang, "stop" will not know it.`);
  }
  return () => {
    if (notedInstance(dataFolder, port) === ownIdentity()) rmSync(file, { force: true });
  };
}

/** Undefined when there is no JSON answer in time. */
export async function askInstance(
  { port, token }: Address,
  method: "GET" | "POST",
  path: string,
): Promise<unknown> {
  const send = (headers: Record<string, string>): Promise<IncomingMessage> =>
    sendRequest({
      method,
      url: new URL(`http://127.0.0.1:${port}${path}`),
      headers: { connection: "close", ...headers },
      timeoutMs: ANSWER_TIMEOUT_MS,
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    });
  try {
    const response = await send(token === undefined ? {} : { authorization: `Bearer ${token}` });
    return tryParseJson((await readUpTo(response, MAX_ANSWER_BYTES)).toString());
  } catch {
    return undefined;
  }
}

export async function answersAsBr0agent(address: Address): Promise<boolean> {
  return tryParse(healthSchema, await askInstance(address, "GET", "/api/health")) !== undefined;
}

export function describeStranger(port: number, pid: number | undefined): string {
  return `Port ${port} is held by another program${pid === undefined ? "" : ` (pid ${pid})`}`;
}
