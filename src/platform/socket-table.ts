// Linux's table of TCP sockets, which says whose each end of a loopback connection is.
import { closeSync, openSync, readSync } from "node:fs";
import { systemCode } from "../protocol/errors.ts";
import { Pacer, TimeSlices } from "./async.ts";

export const SOCKET_TABLES = ["/proc/net/tcp", "/proc/net/tcp6"];

export interface SocketRow {
  localPort: number;
  remotePort: number;
  /** The last four bytes of the local address, as the table writes them. */
  localAddress: string;
  isListening: boolean;
  userId: number;
  /** "0" once its process has closed it. The table then names root, whoever it was. */
  inode: string;
}

const LISTENING = "0A";
const hexOf = (number: number, digits: number): string =>
  number.toString(16).toUpperCase().padStart(digits, "0");

/** The rows that have this port at either end. */
export function socketsOnPort(table: string, port: number): SocketRow[] {
  const wanted = `:${hexOf(port, 4)} `;
  const rows = table.split("\n").filter((row) => row.includes(wanted));
  return rows.map((row) => {
    const [, local = "", remote = "", state, , , , userId, , inode = "0"] = row.trim().split(/\s+/);
    return {
      localPort: parseInt(local.slice(-4), 16),
      remotePort: parseInt(remote.slice(-4), 16),
      localAddress: local.slice(-13, -5),
      isListening: state === LISTENING,
      userId: Number(userId),
      inode,
    };
  });
}

export interface Connection {
  serverPort: number;
  clientPort: number;
  clientAddress: string;
}

/** "elsewhere" is a client that this kernel does not know, such as a Windows browser under WSL. */
export type Caller = number | "gone" | "elsewhere";

function isAddress({ localAddress }: SocketRow, address: string): boolean {
  const bytes = address.split(".").map((part) => hexOf(Number(part), 2));
  return [bytes.join(""), bytes.reverse().join("")].includes(localAddress);
}

export function callerAmong(rows: readonly SocketRow[], connection: Connection): Caller {
  const { serverPort, clientPort, clientAddress } = connection;
  const ends = (from: number, to: number): SocketRow[] =>
    rows.filter(({ localPort, remotePort }) => localPort === from && remotePort === to);
  const client = ends(clientPort, serverPort).find((row) => isAddress(row, clientAddress));
  if (client) return client.inode === "0" ? "gone" : client.userId;
  const isTableKept = rows.some(({ isListening }) => isListening);
  return isTableKept && ends(serverPort, clientPort).length === 0 ? "gone" : "elsewhere";
}

const PIECE_BYTES = 16 * 1024;

function openTable(file: string): number | undefined {
  try {
    return openSync(file, "r");
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "EACCES") return undefined;
    throw error;
  }
}

/** Whole rows, a few at a time: the kernel takes milliseconds to go through even an empty table. */
function* piecesOf(file: string): Generator<string> {
  const descriptor = openTable(file);
  if (descriptor === undefined) return;
  const buffer = Buffer.alloc(PIECE_BYTES);
  try {
    for (let text = ""; ;) {
      const bytesRead = readSync(descriptor, buffer);
      if (bytesRead === 0) return;
      text += buffer.toString("latin1", 0, bytesRead);
      const end = text.lastIndexOf("\n") + 1;
      yield text.slice(0, end);
      text = text.slice(end);
    }
  } finally {
    closeSync(descriptor);
  }
}

async function readCaller(connection: Connection): Promise<Caller> {
  const mayTell = ({ isListening, localPort, remotePort }: SocketRow): boolean =>
    isListening || [localPort, remotePort].includes(connection.clientPort);
  const rows: SocketRow[] = [];
  const slices = new TimeSlices();
  for (const file of SOCKET_TABLES) {
    for (const piece of piecesOf(file)) {
      const onPort = socketsOnPort(piece, connection.serverPort);
      rows.push(...onPort.filter(mayTell));
      const caller = callerAmong(rows, connection);
      if (typeof caller === "number") return caller;
      if (slices.isOver) await slices.next();
    }
  }
  return callerAmong(rows, connection);
}

/** The table changes while it is read, so one reading may miss a row. */
const READINGS = 3;
/** New connections come in bursts, and each takes a reading. */
const pacer = new Pacer();

/** The id of the account that holds the client's end. */
export async function findCaller(connection: Connection): Promise<Caller> {
  await pacer.pass();
  let caller = await readCaller(connection);
  for (let reading = 1; reading < READINGS && typeof caller !== "number"; reading++) {
    caller = await readCaller(connection);
  }
  return caller;
}
