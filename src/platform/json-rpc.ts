// One end of a JSON-RPC 2.0 conversation. How its messages travel is up to the caller.
import { messageOf } from "../protocol/errors.ts";
import { asObject, textAt } from "../protocol/loose.ts";
import { isObject, tryParseJson, type JsonObject } from "../protocol/schema.ts";

export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
const INTERNAL_ERROR = -32603;
/** Far deeper data overflows the stack of whoever writes it out again. */
const MAX_DEPTH = 500;
const MAX_MESSAGES_A_SECOND = 20_000;

export const FLOODED = "it sent a flood of messages";

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

export interface RpcHandlers {
  send(message: JsonObject): void;
  onRequest?(method: string, params: unknown): unknown;
  onNotification?(method: string, params: unknown): void;
  /** The answer to this request of ours is no longer wanted. */
  onAbandoned?(id: number): void;
}

interface Waiter {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((part) => isDeeperThan(depth - 1, part));
}

/** Some peers give a bare text where the protocol has an object. */
function errorOf(error: unknown): RpcError {
  const { code, data } = asObject(error);
  const words = textAt(error) ?? textAt(error, "message") ?? JSON.stringify(error);
  return new RpcError(typeof code === "number" ? code : INTERNAL_ERROR, words, data);
}

/** Tells when a peer sends so much that it would starve everything else. */
export class FloodGauge {
  private second = { startedAt: 0, messages: 0 };

  /** Counts one message, and gives whether it is one too many. */
  overflows(): boolean {
    const now = performance.now();
    if (now - this.second.startedAt > 1000) this.second = { startedAt: now, messages: 0 };
    return ++this.second.messages > MAX_MESSAGES_A_SECOND;
  }
}

export class RpcPeer {
  private readonly waiters = new Map<unknown, Waiter>();
  private lastId = 0;
  private ending: Error | undefined;

  constructor(private readonly handlers: RpcHandlers) {}

  async request(method: string, params?: unknown, signal?: AbortSignal): Promise<unknown> {
    if (this.ending) throw this.ending;
    signal?.throwIfAborted();
    const id = ++this.lastId;
    const abandon = (): void => {
      this.fail(id, signal?.reason);
      this.handlers.onAbandoned?.(id);
    };
    signal?.addEventListener("abort", abandon);
    try {
      return await new Promise((resolve, reject) => {
        this.waiters.set(id, { resolve, reject });
        this.send({ id, method, params });
      });
    } finally {
      this.waiters.delete(id);
      signal?.removeEventListener("abort", abandon);
    }
  }

  notify(method: string, params?: unknown): void {
    this.send({ method, params });
  }

  /** Gives whether it was a message. What is not is passed over. */
  receive(text: string): boolean {
    return this.take(tryParseJson(text));
  }

  take(message: unknown): boolean {
    if (!isObject(message)) return false;
    if (this.ending) return true;
    const { id, method, params, result, error } = message;
    if (isDeeperThan(MAX_DEPTH, message)) {
      if (method === undefined) this.fail(id, new Error("its answer is nested too deeply"));
      return false;
    }
    if (typeof method === "string") {
      if (id === undefined) this.handlers.onNotification?.(method, params);
      else void this.answer(id, method, params);
    } else if (error) {
      this.fail(id, errorOf(error));
    } else {
      this.waiters.get(id)?.resolve(result);
    }
    return typeof method === "string" || id !== undefined;
  }

  /** Fails one request of ours, if it is still open. */
  fail(id: unknown, error: unknown): void {
    this.waiters.get(id)?.reject(error);
  }

  /** Every request, open or yet to be made, fails with this. */
  close(ending: Error): void {
    this.ending ??= ending;
    for (const waiter of this.waiters.values()) waiter.reject(this.ending);
  }

  private async answer(id: unknown, method: string, params: unknown): Promise<void> {
    try {
      if (!this.handlers.onRequest) throw new RpcError(METHOD_NOT_FOUND, "Method not found");
      this.send({ id, result: (await this.handlers.onRequest(method, params)) ?? null });
    } catch (error) {
      const { code = INTERNAL_ERROR, data } = error instanceof RpcError ? error : {};
      this.send({ id, error: { code, message: messageOf(error), data } });
    }
  }

  private send(message: JsonObject): void {
    if (!this.ending) this.handlers.send({ jsonrpc: "2.0", ...message });
  }
}

export const MAX_FRAME_BYTES = 64_000_000;

/** Splits a stream at each `separator`. A frame of absurd size is dropped, so memory has a bound. */
export function splitFrames(
  separator: string,
  onFrame: (text: string) => void,
  { encoding, onTooLarge }: { encoding?: BufferEncoding; onTooLarge?: () => void } = {},
): (bytes: Buffer) => void {
  let pieces: Buffer[] = [];
  let size = 0;

  function keep(piece: Buffer): boolean {
    const hadRoom = size <= MAX_FRAME_BYTES;
    size += piece.length;
    if (size <= MAX_FRAME_BYTES) pieces.push(piece);
    else if (hadRoom) onTooLarge?.();
    return size <= MAX_FRAME_BYTES;
  }

  return (bytes) => {
    let start = 0;
    for (let end = bytes.indexOf(separator); end >= 0; end = bytes.indexOf(separator, start)) {
      const frame = keep(bytes.subarray(start, end)) && Buffer.concat(pieces);
      [pieces, size, start] = [[], 0, end + 1];
      if (frame) onFrame(frame.toString(encoding));
    }
    keep(bytes.subarray(start));
  };
}
