// Whether a loopback port is held, and by which process.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { connect } from "node:net";
import { systemCode } from "../protocol/errors.ts";
import { unlessMissing } from "./paths.ts";
import { linuxPids, windowsProgram } from "./process-tree.ts";
import { SOCKET_TABLES, socketsOnPort } from "./socket-table.ts";

const LOOPBACK = "127.0.0.1";

/** Windows takes two seconds to refuse a connection, so silence counts only after longer. */
const CONNECT_TIMEOUT_MS = 3000;

export function isPortHeld(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect({ port, host: LOOPBACK, timeout: CONNECT_TIMEOUT_MS });
    function answer(isHeld: boolean): void {
      socket.destroy();
      resolve(isHeld);
    }
    socket.on("connect", () => answer(true));
    socket.on("timeout", () => answer(true));
    socket.on("error", (error) => answer(systemCode(error) !== "ECONNREFUSED"));
  });
}

function listeningSockets(port: number): string[] {
  return SOCKET_TABLES.map((file) => unlessMissing(() => readFileSync(file, "latin1")) ?? "")
    .flatMap((table) => socketsOnPort(table, port))
    .filter(({ isListening }) => isListening)
    .map(({ inode }) => `socket:[${inode}]`);
}

function holdsAny(pid: number, sockets: string[]): boolean {
  try {
    return readdirSync(`/proc/${pid}/fd`).some((descriptor) =>
      sockets.includes(unlessMissing(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? ""),
    );
  } catch {
    return false;
  }
}

/** The word for "listening" is translated, so a listener is told by its empty far address. */
export function ownerInNetstat(output: string, port: number): number | undefined {
  const row = new RegExp(`^\\s*TCP\\s+\\S+:${port}\\s+\\S+:0\\s.*?(\\d+)\\s*$`, "m").exec(output);
  return row ? Number(row[1]) : undefined;
}

export function findPortOwner(port: number): number | undefined {
  if (process.platform === "linux") {
    const sockets = listeningSockets(port);
    return linuxPids().find((pid) => holdsAny(pid, sockets));
  }
  const options = { encoding: "latin1", timeout: 2000, windowsHide: true } as const;
  if (process.platform === "win32") {
    const { stdout } = spawnSync(windowsProgram("netstat.exe"), ["-ano"], options);
    return ownerInNetstat(String(stdout), port);
  }
  const { stdout } = spawnSync("lsof", ["-nP", "-t", `-iTCP:${port}`, "-sTCP:LISTEN"], options);
  return Number.parseInt(String(stdout), 10) || undefined;
}
