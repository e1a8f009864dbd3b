// One server's process, the handshake with it, and the answers to what it asks.
import { basename } from "node:path";
import { sleep, withinTime } from "../../platform/async.ts";
import { startProgram, type ProcessGroup } from "../../platform/command.ts";
import { METHOD_NOT_FOUND, RpcError, RpcPeer } from "../../platform/json-rpc.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { CLIENT_CAPABILITIES } from "./capabilities.ts";
import type { ServerLaunch } from "./discovery.ts";
import { frame, readFrames } from "./framing.ts";
import { field, listOf } from "../../protocol/loose.ts";
import { uriOf } from "./shapes.ts";

/** The content has changed, or the server has cancelled: both mean "ask again". */
const PASSING_ERRORS = [-32801, -32802];
const ASK_AGAIN_MS = 50;
const FAREWELL_MS = 1000;
const MAX_UNREAD_BYTES = 64_000_000;
const NEEDS_NO_ACTION = /^window\/|\/refresh$|^client\/unregisterCapability$/;

export class Connection {
  /** Resolves after the handshake, or after a failure. */
  readonly ready: Promise<void>;
  /** Why it has ended, and when. */
  ending: { reason: string; at: number } | undefined;
  onDiagnostics: (params: unknown) => void = () => {};
  /** Set only while a code action that the model chose is carried out. */
  onEdit: ((edit: unknown) => void) | undefined;
  private capabilities: unknown;
  private readonly registered = new Set<unknown>();
  private silentSince: number | undefined;
  private group: ProcessGroup | undefined;
  private readonly peer = new RpcPeer({
    send: (message) => this.send(message),
    onRequest: (method, params) => this.answer(method, params),
    onNotification: (method, params) => {
      if (method === "textDocument/publishDiagnostics") this.onDiagnostics(params);
    },
    onAbandoned: (id) => this.notify("$/cancelRequest", { id }),
  });

  constructor(
    private readonly launch: ServerLaunch,
    handshakeMs: number,
  ) {
    const timer = setTimeout(() => this.end("it did not answer"), handshakeMs).unref();
    this.ready = this.start()
      .catch((error: unknown) => this.end(messageOf(error)))
      .finally(() => clearTimeout(timer));
  }

  capability(...keys: string[]): unknown {
    return field(this.capabilities, ...keys);
  }

  hasRegistered(method: string): boolean {
    return this.registered.has(method);
  }

  notify(method: string, params?: unknown): void {
    this.peer.notify(method, params);
  }

  async request(method: string, params: unknown, signal: AbortSignal): Promise<unknown> {
    for (;;) {
      try {
        return await this.peer.request(method, params, signal);
      } catch (error) {
        if (!(error instanceof RpcError && PASSING_ERRORS.includes(error.code))) throw error;
        await sleep(ASK_AGAIN_MS, signal);
      }
    }
  }

  /** A wait has been given up. A slow server says something sooner or later, and a hung one does not. */
  noteUnanswered(silenceMs: number): void {
    const now = performance.now();
    this.silentSince ??= now;
    if (now - this.silentSince >= silenceMs) this.end("it has stopped answering");
  }

  throwIfEnded(): void {
    if (this.ending) throw new Error(this.ending.reason);
  }

  async shutDown(): Promise<void> {
    const farewell = this.peer.request("shutdown").then(() => {
      this.notify("exit");
      return this.group?.exited;
    });
    await withinTime(
      farewell.catch(() => {}),
      FAREWELL_MS,
    );
    this.end("it was shut down");
  }

  private end(reason: string): void {
    if (this.ending) return;
    this.ending = { reason, at: performance.now() };
    this.peer.close(new Error(reason));
    this.group?.kill();
  }

  private async start(): Promise<void> {
    const { invocation, site, env, initializationOptions } = this.launch;
    const read = readFrames((text) => this.peer.receive(text));
    const onOutput = (bytes: Buffer): void => {
      this.silentSince = undefined;
      try {
        if (!this.ending) read(bytes);
      } catch (error) {
        this.end(messageOf(error));
      }
    };
    // Its log may quote any file, so none of it is kept.
    const streams = { hasInput: true, onOutput, onErrorOutput: () => {} };
    const group = await startProgram(invocation, { ...site, env, ...streams });
    this.group = group;
    const onExit = (): void => {
      const { exitCode, signal } = group.status();
      this.end(`it ended with ${signal ?? `exit code ${exitCode}`}`);
    };
    group.exited.then(onExit, onExit);
    const answer = await this.peer.request("initialize", {
      // In a sandbox it could not see this process, and would take it for dead.
      processId: site.sandbox ? null : process.pid,
      clientInfo: { name: "br0agent" },
      rootUri: uriOf(site.cwd),
      workspaceFolders: this.folders(),
      capabilities: CLIENT_CAPABILITIES,
      initializationOptions,
    });
    this.capabilities = field(answer, "capabilities");
    this.notify("initialized", {});
  }

  private folders(): JsonObject[] {
    const root = this.launch.site.cwd;
    return [{ uri: uriOf(root), name: basename(root) }];
  }

  private send(message: JsonObject): void {
    const input = this.group?.input;
    if (input && input.writableLength > MAX_UNREAD_BYTES) this.end("it has stopped reading");
    else input?.write(frame(message));
  }

  private answer(method: string, params: unknown): unknown {
    switch (method) {
      case "workspace/configuration":
        return listOf(field(params, "items")).map(() => this.launch.settings ?? null);
      case "workspace/workspaceFolders":
        return this.folders();
      case "workspace/applyEdit":
        this.onEdit?.(field(params, "edit"));
        return { applied: this.onEdit !== undefined };
      case "client/registerCapability":
        for (const one of listOf(field(params, "registrations"))) {
          this.registered.add(field(one, "method"));
        }
        return null;
      default:
        if (NEEDS_NO_ACTION.test(method)) return null;
        throw new RpcError(METHOD_NOT_FOUND, "Method not found");
    }
  }
}
