// How messages reach a server.
import type { RpcPeer } from "../../platform/json-rpc.ts";
import type { PeerHandlers } from "../../platform/stdio-peer.ts";

/** From this revision on there is no handshake, and each request stands alone. */
export const STATELESS_VERSION = "2026-07-28";
export const HANDSHAKE_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
export const META = "io.modelcontextprotocol/";

export interface Transport {
  readonly rpc: RpcPeer;
  close(): Promise<void>;
}

export type Handlers = Required<PeerHandlers>;
