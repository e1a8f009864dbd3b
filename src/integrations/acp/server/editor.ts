// The editor at the other end of the pipes: its frames, and what it has said that it can do.
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { MAX_FRAME_BYTES, RpcPeer, splitFrames } from "../../../platform/json-rpc.ts";
import { field, textAt } from "../../../protocol/loose.ts";
import { isObject, tryParseJson, type JsonObject } from "../../../protocol/schema.ts";
import { clip, oneLine } from "../../../protocol/text.ts";
import { INVALID_REQUEST, PARSE_ERROR } from "./errors.ts";

export interface Pipes {
  input: Readable;
  output: Writable;
}

export interface EditorHandlers {
  onRequest(method: string, params: unknown): Promise<unknown>;
  onNotification(method: string, params: unknown): void;
  warn(message: string): void;
}

/** After so many bad lines in a row, answering each would only double the flood. */
const MAX_ANSWERED_FAULTS = 100;
const MAX_NAME_LENGTH = 60;

const isId = (id: unknown): boolean => typeof id === "string" || Number.isInteger(id);

function isMessage(value: unknown): boolean {
  if (!isObject(value)) return false;
  if (!("method" in value)) return "id" in value && ("result" in value || "error" in value);
  return typeof value.method === "string" && (value.id === undefined || isId(value.id));
}

export class Editor {
  name = "The editor";
  showsForms = false;
  showsNotices = false;
  private readonly departure = new AbortController();
  private readonly rpc: RpcPeer;
  private faults = 0;
  private isDroppingFrame = false;
  private isReading = true;

  constructor(
    private readonly pipes: Pipes,
    private readonly handlers: EditorHandlers,
  ) {
    this.rpc = new RpcPeer({
      ...handlers,
      send: (message) => this.writeFrame(message),
      onAbandoned: (requestId) => this.rpc.notify("$/cancel_request", { requestId }),
    });
    const onTooLarge = (): void => this.dropFrame();
    const read = splitFrames("\n", (line) => this.receive(line), { onTooLarge });
    pipes.input.on("data", read).on("error", () => this.leave());
    pipes.input.on("end", () => {
      read(Buffer.from("\n"));
      this.leave();
    });
    pipes.output.on("error", () => this.loseOutput());
  }

  /** Aborts when nothing more will come from the editor. */
  get gone(): AbortSignal {
    return this.departure.signal;
  }

  leave(): void {
    this.departure.abort();
  }

  introduce(params: unknown): void {
    const name = textAt(params, "clientInfo", "title") ?? textAt(params, "clientInfo", "name");
    const offers = (...keys: string[]): boolean =>
      isObject(field(params, "clientCapabilities", ...keys));
    if (name) this.name = `The editor "${clip(oneLine(name), MAX_NAME_LENGTH)}"`;
    this.showsForms = offers("elicitation", "form");
    this.showsNotices = offers("session", "notices");
  }

  update(sessionId: string, update: JsonObject): void {
    this.rpc.notify("session/update", { sessionId, update });
  }

  request(method: string, params: JsonObject, signal: AbortSignal): Promise<unknown> {
    return this.rpc.request(method, params, signal);
  }

  /** Resolves when the editor has caught up with what was sent, or has gone. */
  async ready(): Promise<void> {
    const { output } = this.pipes;
    if (!output.writableNeedDrain) return;
    await once(output, "drain", { signal: this.gone }).catch(() => {});
  }

  private writeFrame(message: JsonObject): void {
    const { output } = this.pipes;
    if (!this.isReading) return;
    if (output.writableLength <= MAX_FRAME_BYTES) {
      output.write(`${JSON.stringify(message)}\n`);
      return;
    }
    this.handlers.warn(`${this.name} has stopped reading, so br0agent is stopping.`);
    this.loseOutput();
  }

  private loseOutput(): void {
    this.isReading = false;
    this.leave();
  }

  private receive(line: string): void {
    this.isDroppingFrame = false;
    if (line.trim() === "" || this.gone.aborted) return;
    const value = tryParseJson(line);
    if (value === undefined) return this.refuse(PARSE_ERROR, "a line that is not JSON");
    if (!isMessage(value)) return this.refuseShape(value);
    this.faults = 0;
    this.rpc.take(value);
  }

  private refuseShape(value: unknown): void {
    const id = field(value, "id");
    // If it was meant as an answer, the run must not wait for another.
    if (field(value, "method") === undefined) this.rpc.fail(id, new Error("its answer is empty"));
    this.refuse(INVALID_REQUEST, "JSON that is not a JSON-RPC message", id);
  }

  private dropFrame(): void {
    if (!this.isDroppingFrame) this.refuse(INVALID_REQUEST, "a message of over 64 MB");
    this.isDroppingFrame = true;
  }

  private refuse(code: number, what: string, id?: unknown): void {
    if (++this.faults <= MAX_ANSWERED_FAULTS) {
      const error = { code, message: `${this.name} sent ${what}.` };
      this.writeFrame({ jsonrpc: "2.0", id: isId(id) ? id : null, error });
    } else if (this.faults === MAX_ANSWERED_FAULTS + 1) {
      this.handlers.warn(`${this.name} keeps sending what is not JSON-RPC, which is passed over.`);
    }
  }
}
