// br0agent as the agent of the Agent Client Protocol, version 1. docs/editors.md is the reference.
import { once } from "node:events";
import { withinTime } from "../../../platform/async.ts";
import { METHOD_NOT_FOUND, RpcError } from "../../../platform/json-rpc.ts";
import { VERSION } from "../../../platform/package.ts";
import { AppError } from "../../../protocol/errors.ts";
import { field } from "../../../protocol/loose.ts";
import { modeSchema } from "../../../protocol/records.ts";
import { array, integer, object, parse, withDefault } from "../../../protocol/schema.ts";
import type { JsonObject } from "../../../protocol/schema.ts";
import { clip } from "../../../protocol/text.ts";
import { Editor, type Pipes } from "./editor.ts";
import { toRpcError } from "./errors.ts";
import { exchangesSchema } from "./history.ts";
import type { Change, Host } from "./host.ts";
import { listSessions } from "./listing.ts";
import { changeFor, optionIdSchema } from "./options.ts";
import { blockSchema } from "./prompt-content.ts";
import { Threads } from "./threads.ts";

const LAST_ANSWERS_MS = 2000;

const INTRODUCTION = {
  protocolVersion: 1,
  agentInfo: { name: "br0agent", version: VERSION },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, audio: true, embeddedContext: true },
    mcpCapabilities: { http: true, sse: false },
    sessionCapabilities: {
      list: {},
      resume: {},
      close: {},
      delete: {},
      fork: {},
      additionalDirectories: {},
    },
  },
};

const initializeSchema = object({ protocolVersion: integer() });
const loadSchema = object({ _meta: withDefault(object({ replay: exchangesSchema }), {}) });
const promptSchema = object({ prompt: array(blockSchema) });
const modeChoiceSchema = object({ modeId: modeSchema });
const optionChoiceSchema = object({ configId: optionIdSchema });

export class AcpServer {
  private readonly editor: Editor;
  private readonly threads: Threads;
  private readonly answers = new Set<Promise<unknown>>();

  constructor(
    private readonly host: Host,
    pipes: Pipes,
  ) {
    this.editor = new Editor(pipes, {
      onRequest: (method, params) => this.answer(method, params ?? {}),
      onNotification: (method, params) => void this.hear(method, params),
      warn: (message) => host.warn(message),
    });
    this.threads = new Threads(host, this.editor);
  }

  stop(): void {
    this.editor.leave();
  }

  /** Resolves when the editor has gone, and what it last asked for has been answered. */
  async ended(): Promise<void> {
    const { gone } = this.editor;
    if (!gone.aborted) await once(gone, "abort");
    await withinTime(Promise.allSettled(this.answers), LAST_ANSWERS_MS);
  }

  private async answer(method: string, params: unknown): Promise<JsonObject> {
    const answer = this.dispatch(method, params);
    this.answers.add(answer);
    try {
      return (await answer) ?? {};
    } catch (error) {
      throw toRpcError(error);
    } finally {
      this.answers.delete(answer);
    }
  }

  private async hear(method: string, params: unknown): Promise<void> {
    try {
      if (method === "session/cancel") await this.threads.named(params).cancel();
    } catch (error) {
      this.host.warn(`${this.editor.name} could not stop a run: ${toRpcError(error).message}`);
    }
  }

  private async dispatch(method: string, params: unknown): Promise<JsonObject | void> {
    const { threads } = this;
    switch (method) {
      case "initialize":
        parse(initializeSchema, params);
        this.editor.introduce(params);
        return INTRODUCTION;
      case "authenticate":
        throw new AppError("bad_request", "br0agent has no sign-in; keys go in its models.json.");
      case "session/new":
        return threads.create(params);
      case "session/list":
        return listSessions(this.host.app.services, params);
      case "session/load":
        return threads.load(params, parse(loadSchema, params)._meta.replay);
      case "session/resume":
        return threads.load(params, 0);
      case "session/fork":
        return threads.fork(params);
      case "session/close":
        return threads.close(params);
      case "session/delete":
        return threads.delete(params);
      case "session/set_mode":
        await this.change(params, { mode: parse(modeChoiceSchema, params).modeId });
        return {};
      case "session/set_config_option": {
        const { configId } = parse(optionChoiceSchema, params);
        return this.change(params, changeFor(configId, field(params, "value")));
      }
      case "session/prompt": {
        const { prompt } = parse(promptSchema, params);
        return { stopReason: await threads.named(params).prompt(prompt) };
      }
      default:
        throw new RpcError(METHOD_NOT_FOUND, `br0agent has no method "${clip(method, 80)}".`);
    }
  }

  private async change(params: unknown, change: Change): Promise<JsonObject> {
    const { view } = this.threads.named(params);
    await view.refresh();
    await this.host.app.update(view.session.id, change);
    return { configOptions: view.status.describe(view.session.state).configOptions };
  }
}
