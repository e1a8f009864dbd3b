// One configured server: started when it is wanted, and again after it has ended.
import type { PeerAddress } from "../../config/peers.ts";
import { unlessAborted } from "../../platform/async.ts";
import type { PeerLaunch } from "../../platform/stdio-peer.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import { EMPTY_CATALOG, readCatalog, type Catalog } from "./catalog.ts";
import { Connection } from "./connection.ts";
import { SessionExpired } from "./http.ts";
import type { RequestOptions } from "./watch.ts";

const HANDSHAKE_MS = 30_000;
const SILENCE_MS = 120_000;
/** One that could not be started is left alone for so long, unless the user asks. */
const RETRY_AFTER_MS = 60_000;
const MAX_REASON_LENGTH = 1000;

export type CallOptions = Omit<RequestOptions, "timeoutMs">;

/** Its message is a sentence that names the server. */
export class ServerError extends Error {}

export class Server {
  state: "idle" | "starting" | "ready" | "failed" = "idle";
  lastError: string | undefined;
  catalog: Catalog = EMPTY_CATALOG;
  startedAt = 0;
  usedAt = 0;
  openRequests = 0;
  /** Set while it is its start that has failed. */
  failedAt: number | undefined;
  private connection: Connection | undefined;
  private opening: Promise<void> | undefined;
  private isStale = false;
  private isRetired = false;

  constructor(
    readonly name: string,
    private readonly target: PeerLaunch | PeerAddress,
    private readonly timeoutMs: number | undefined,
  ) {}

  get protocol(): string | undefined {
    return this.state === "ready" ? this.connection?.version : undefined;
  }

  /** Resolves when it is ready, with its lists up to date, or has failed. */
  prepare(): Promise<void> {
    this.usedAt = performance.now();
    const isResting = this.usedAt - (this.failedAt ?? -Infinity) < RETRY_AFTER_MS;
    const needsWork = this.state === "ready" ? this.isStale : !isResting && !this.isRetired;
    if (needsWork) this.opening ??= this.open().finally(() => (this.opening = undefined));
    return this.opening ?? Promise.resolve();
  }

  request(method: string, params: JsonObject, options: CallOptions): Promise<unknown> {
    return this.use(options, (connection, timed) => connection.request(method, params, timed));
  }

  list(method: string, key: string, options: CallOptions): Promise<unknown[]> {
    return this.use(options, (connection, timed) => connection.list(method, key, timed));
  }

  /** It is never started again. */
  retire(): Promise<void> {
    this.isRetired = true;
    return this.stop();
  }

  async stop(): Promise<void> {
    const { connection, opening } = this;
    this.connection = undefined;
    this.failedAt = undefined;
    this.state = "idle";
    await Promise.all([connection?.transport.close(), opening]);
  }

  private async use<Result>(
    options: CallOptions,
    work: (connection: Connection, timed: RequestOptions) => Promise<Result>,
    mayRetry = true,
  ): Promise<Result> {
    const { signal = new AbortController().signal } = options;
    await unlessAborted(this.prepare(), signal);
    const { connection } = this;
    if (!connection) throw new ServerError(this.lastError ?? this.describe("it was shut down"));
    this.openRequests++;
    try {
      return await work(connection, { ...options, timeoutMs: this.timeoutMs ?? SILENCE_MS });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof SessionExpired && mayRetry) {
        if (this.connection === connection) await this.stop();
        return await this.use(options, work, false);
      }
      this.lastError = this.describe(messageOf(error));
      throw new ServerError(this.lastError);
    } finally {
      this.openRequests--;
      this.usedAt = performance.now();
    }
  }

  private async open(): Promise<void> {
    const isNew = !this.connection;
    const connection = (this.connection ??= this.connect());
    const options = { timeoutMs: this.timeoutMs ?? HANDSHAKE_MS };
    try {
      if (isNew) await connection.open(options);
      this.isStale = false;
      connection.subscribe();
      this.catalog = await readCatalog(this.name, connection, options);
      if (this.connection !== connection) return;
      if (this.catalog.problem) this.lastError = this.describe(this.catalog.problem);
      this.state = "ready";
      this.failedAt = undefined;
    } catch (error) {
      if (this.connection !== connection) return;
      this.fail(messageOf(error));
      if (isNew) this.failedAt = performance.now();
      await connection.transport.close();
    }
  }

  private connect(): Connection {
    this.state = "starting";
    this.startedAt = performance.now();
    const connection: Connection = new Connection(this.target, {
      onListChanged: () => (this.isStale = true),
      onEnd: (reason) => {
        if (this.connection === connection && this.state === "ready") this.fail(reason);
      },
    });
    return connection;
  }

  private fail(reason: string): void {
    this.state = "failed";
    this.connection = undefined;
    this.lastError = this.describe(reason);
  }

  private describe(reason: string): string {
    const cause = clip(oneLine(reason), MAX_REASON_LENGTH).replace(/(?<![.?!…])$/, ".");
    return `The MCP server "${this.name}" failed: ${cause}`;
  }
}
