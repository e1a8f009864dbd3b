// Linux's table of TCP sockets, which says whose each end of a loopback connection is.
import { promises as fs } from "node:fs";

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

/** The table changes while it is read, so one reading may miss a row. */
const READINGS = 3;

/** The id of the account that holds the client's end. */
export async function findCaller(connection: Connection): Promise<Caller> {
  let caller: Caller = "gone";
  for (let reading = 0; reading < READINGS; reading++) {
    const rows: SocketRow[] = [];
    for (const file of SOCKET_TABLES) {
      const table = await fs.readFile(file, "latin1").catch((error: NodeJS.ErrnoException) => {
        if (error.code === "ENOENT" || error.code === "EACCES") return "";
        throw error;
      });
      rows.push(...socketsOnPort(table, connection.serverPort));
      caller = callerAmong(rows, connection);
      if (typeof caller === "number") return caller;
    }
  }
  return caller;
}
