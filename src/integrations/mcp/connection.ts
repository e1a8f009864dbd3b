// One conversation with a server, in whichever revision it speaks.
import type { PeerAddress } from "../../config/peers.ts";
import { METHOD_NOT_FOUND, RpcError } from "../../platform/json-rpc.ts";
import { VERSION } from "../../platform/package.ts";
import { StdioPeer, type PeerLaunch } from "../../platform/stdio-peer.ts";
import { asObject, field, listOf, textAt } from "../../protocol/loose.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { HttpTransport, Rejected } from "./http.ts";
import { HANDSHAKE_VERSIONS, META, STATELESS_VERSION } from "./transport.ts";
import type { Handlers, Transport } from "./transport.ts";
import { DECLINED, Watch, type RequestOptions } from "./watch.ts";

const CLIENT_INFO = { name: "br0agent", version: VERSION };
const CLIENT_CAPABILITIES = { elicitation: { form: {} } };
const UNSUPPORTED_VERSION = -32022;
const ELICITATION = "elicitation/create";
const MAX_INPUT_ROUNDS = 10;
const MAX_PAGES = 200;
const MAX_ITEMS = 5000;

export interface Listeners {
  onListChanged(): void;
  onEnd(reason: string): void;
}

export class Connection {
  readonly transport: Transport;
  /** Known after `open`. */
  version = "";
  private capabilities: unknown;
  /** By progress token. */
  private readonly calls = new Map<unknown, Watch>();
  private lastToken = 0;
  private isSubscribed = false;

  constructor(
    target: PeerLaunch | PeerAddress,
    private readonly listeners: Listeners,
  ) {
    const handlers: Handlers = {
      onRequest: (method, params) => this.answer(method, params),
      onNotification: (method, params) => this.hear(method, params),
      onAbandoned: (requestId) =>
        this.transport.rpc.notify("notifications/cancelled", { requestId }),
      onEnd: (reason) => listeners.onEnd(reason),
    };
    this.transport =
      "url" in target ? new HttpTransport(target, handlers) : new StdioPeer(target, handlers);
  }

  offers(...capability: string[]): boolean {
    return Boolean(field(this.capabilities, ...capability));
  }

  /** Some older programs crash on a request before the handshake, so they get that first. */
  async open(options: RequestOptions): Promise<void> {
    const ways = [() => this.discover(options), () => this.shakeHands(options)] as const;
    const [first, second] = this.transport instanceof HttpTransport ? ways : [ways[1], ways[0]];
    try {
      await first();
    } catch (error) {
      if (!(error instanceof RpcError || error instanceof Rejected)) throw error;
      await second().catch((later: unknown) => {
        throw later instanceof RpcError && later.code === METHOD_NOT_FOUND ? error : later;
      });
    }
  }

  /** A stateless server asks its questions in a result, and wants the request again with the answers. */
  async request(method: string, params: JsonObject, options: RequestOptions): Promise<unknown> {
    let answers = {};
    for (let round = 0; round < MAX_INPUT_ROUNDS; round++) {
      const result = await this.exchange(method, { ...params, ...answers }, options);
      const { resultType, inputRequests, requestState } = asObject(result);
      if (resultType !== "input_required") return result;
      const responses: [string, JsonObject][] = [];
      for (const [key, asked] of Object.entries(asObject(inputRequests))) {
        if (field(asked, "method") !== ELICITATION) {
          throw new Error("it asked for what br0agent does not offer");
        }
        responses.push([key, (await options.onForm?.(field(asked, "params"))) ?? DECLINED]);
      }
      answers = { inputResponses: Object.fromEntries(responses), requestState };
    }
    throw new Error("it kept asking for more input");
  }

  /** All the pages of a list. */
  async list(method: string, key: string, options: RequestOptions): Promise<unknown[]> {
    let items: unknown[] = [];
    let cursor: string | undefined;
    for (let page = 0; page < MAX_PAGES && items.length <= MAX_ITEMS; page++) {
      const result = await this.request(method, { cursor }, options);
      items = items.concat(listOf(field(result, key)));
      cursor = textAt(result, "nextCursor");
      if (!cursor && items.length <= MAX_ITEMS) return items;
    }
    throw new Error(`its list of ${key} is longer than ${MAX_ITEMS} items or ${MAX_PAGES} pages`);
  }

  /** A stateless server sends news of its lists for as long as this request stays open. */
  subscribe(): void {
    const notifications = {
      toolsListChanged: this.offers("tools", "listChanged"),
      promptsListChanged: this.offers("prompts", "listChanged"),
    };
    const hasNews = Object.values(notifications).includes(true);
    if (this.version !== STATELESS_VERSION || !hasNews || this.isSubscribed) return;
    this.isSubscribed = true;
    // A proxy ends idle streams. What changes after that goes unheard, so the lists count as changed.
    const onEnd = (outcome: unknown): void => {
      if (outcome instanceof RpcError && outcome.code === METHOD_NOT_FOUND) return;
      this.isSubscribed = false;
      this.listeners.onListChanged();
    };
    const params = { notifications, _meta: this.identity() };
    this.transport.rpc.request("subscriptions/listen", params).then(onEnd, onEnd);
  }

  private async discover(options: RequestOptions): Promise<void> {
    this.version = STATELESS_VERSION;
    const ask = (): Promise<unknown> => this.exchange("server/discover", {}, options);
    const result = await ask().catch((error: unknown) => {
      const isVersion = error instanceof RpcError && error.code === UNSUPPORTED_VERSION;
      // It may be in the middle of an upgrade, and list the version that it has just refused.
      if (isVersion && listOf(field(error.data, "supported")).includes(this.version)) return ask();
      throw error;
    });
    const versions = listOf(field(result, "supportedVersions"));
    if (!versions.includes(this.version)) {
      throw new Rejected(`it speaks only ${versions.join(", ")}`);
    }
    this.capabilities = field(result, "capabilities");
  }

  private async shakeHands(options: RequestOptions): Promise<void> {
    const { transport } = this;
    const [protocolVersion] = HANDSHAKE_VERSIONS;
    const offer = { protocolVersion, capabilities: CLIENT_CAPABILITIES, clientInfo: CLIENT_INFO };
    this.version = "";
    const result = await this.exchange("initialize", offer, options);
    const version = textAt(result, "protocolVersion") ?? "no known revision";
    if (!HANDSHAKE_VERSIONS.includes(version)) throw new Rejected(`it speaks only ${version}`);
    this.version = version;
    this.capabilities = field(result, "capabilities");
    if (transport instanceof HttpTransport) transport.version = version;
    transport.rpc.notify("notifications/initialized");
    if (transport instanceof HttpTransport) void transport.listen();
  }

  private identity(): JsonObject {
    if (this.version !== STATELESS_VERSION) return {};
    return {
      [`${META}protocolVersion`]: this.version,
      [`${META}clientCapabilities`]: CLIENT_CAPABILITIES,
      [`${META}clientInfo`]: CLIENT_INFO,
    };
  }

  private async exchange(
    method: string,
    params: JsonObject,
    options: RequestOptions,
  ): Promise<unknown> {
    const watch = new Watch(options);
    const progressToken = options.onProgress && ++this.lastToken;
    if (progressToken) this.calls.set(progressToken, watch);
    try {
      const _meta = { ...this.identity(), progressToken };
      return await this.transport.rpc.request(method, { ...params, _meta }, watch.signal);
    } finally {
      watch.end();
      this.calls.delete(progressToken);
    }
  }

  private hear(method: string, params: unknown): void {
    if (/^notifications\/(tools|prompts)\/list_changed$/.test(method)) {
      this.listeners.onListChanged();
    }
    if (method !== "notifications/progress") return;
    this.calls.get(field(params, "progressToken"))?.noteProgress(params);
  }

  private answer(method: string, params: unknown): unknown {
    if (method === "ping") return {};
    if (method !== ELICITATION) throw new RpcError(METHOD_NOT_FOUND, "Method not found");
    // It does not say which call is asking, and with several that could be another session's.
    const [only, ...others] = this.calls.values();
    return only && others.length === 0 ? only.fillIn(params) : DECLINED;
  }
}
