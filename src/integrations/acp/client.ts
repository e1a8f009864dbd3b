// Has a program do one errand, over version 1 of the Agent Client Protocol. It lives no longer.
import { resolve } from "node:path";
import { nestingVariables } from "../../agent/team/nesting.ts";
import type { PeerCommand } from "../../config/peers.ts";
import { withinTime } from "../../platform/async.ts";
import { METHOD_NOT_FOUND, RpcError } from "../../platform/json-rpc.ts";
import { VERSION } from "../../platform/package.ts";
import { isDirectory } from "../../platform/paths.ts";
import { StdioPeer } from "../../platform/stdio-peer.ts";
import { field, listOf, textAt } from "../../protocol/loose.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import type { Errand, Step } from "../remote/errand.ts";
import { Updates } from "./client-updates.ts";

const PROTOCOL_VERSION = 1;
const AUTHENTICATION_REQUIRED = -32000;
const CANCEL_MS = 1000;
const CANCELLED = { outcome: { outcome: "cancelled" } };

const SHORTFALLS = new Map([
  ["max_tokens", "it reached its limit of tokens"],
  ["max_turn_requests", "it reached its limit of requests"],
  ["refusal", "it refused the task"],
  ["cancelled", "it cancelled the task"],
]);

function explained(error: unknown): unknown {
  if (!(error instanceof RpcError)) return error;
  if (error.code === AUTHENTICATION_REQUIRED) {
    return new Error(
      `it wants you to sign in, which you must do in that program (${error.message})`,
    );
  }
  const details = textAt(error.data, "details") ?? textAt(error.data, "message");
  return new Error(`it answered "${[error.message, details].filter(Boolean).join(": ")}"`);
}

function idsOf(options: unknown, kind: string): unknown[] {
  return listOf(options)
    .filter((option) => field(option, "kind") === kind)
    .map((option) => field(option, "optionId"));
}

/** Why the user's yes could not be passed on as it is meant, if so. */
function unfitness({ tool }: Step, waysToAllow: number): string | undefined {
  if (waysToAllow === 0) return "Denied: it offers no way to allow this step alone.";
  const isChoice = waysToAllow > 1 && !tool;
  return isChoice ? "Not answered: this asks for a choice, and not for an approval." : undefined;
}

class Client {
  private readonly program: StdioPeer;
  private readonly updates: Updates;
  /** Set only during the prompt. Before it, updates replay what we have already. */
  private promptedId: string | undefined;

  constructor(
    { command, args, env }: PeerCommand,
    cwd: string,
    private readonly errand: Errand,
  ) {
    const variables = { ...env, ...nestingVariables(errand.nesting) };
    this.updates = new Updates(errand.recorder, errand.primary);
    this.program = new StdioPeer(
      { command, args, env: variables, cwd, owner: errand.owner },
      {
        onNotification: (method, params) => this.hear(method, params),
        onRequest: (method, params) => this.answer(method, params),
      },
    );
  }

  async work(): Promise<void> {
    const { errand } = this;
    const abilities = await this.initialize();
    const takenUpId = await this.takeUp(abilities);
    const sessionId = takenUpId ?? (await this.open(abilities));
    if (!takenUpId) errand.remember({ sessionId });
    const outcome = await this.prompt(sessionId, takenUpId ? errand.message : errand.wholeStory);
    const reason = textAt(outcome, "stopReason") ?? "";
    if (reason === "end_turn") return;
    throw new Error(SHORTFALLS.get(reason) ?? "it ended its turn for no reason that ACP knows");
  }

  close(): Promise<void> {
    this.promptedId = undefined;
    return this.program.close();
  }

  private async request(method: string, params: JsonObject): Promise<unknown> {
    const result = await this.program.rpc.request(method, params, this.errand.signal);
    this.errand.heard();
    return result;
  }

  private async initialize(): Promise<unknown> {
    const greeting = await this.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: { fs: { readTextFile: false, writeTextFile: false }, terminal: false },
      clientInfo: { name: "br0agent", version: VERSION },
    });
    if (field(greeting, "protocolVersion") === PROTOCOL_VERSION) {
      return field(greeting, "agentCapabilities");
    }
    throw new Error(`it does not speak version ${PROTOCOL_VERSION} of ACP`);
  }

  private placeFor(abilities: unknown): JsonObject {
    const { primary, folders } = this.errand;
    const takesFolders = field(abilities, "sessionCapabilities", "additionalDirectories");
    const additionalDirectories = takesFolders
      ? folders.filter((one) => one !== primary)
      : undefined;
    return { cwd: primary, mcpServers: [], additionalDirectories };
  }

  /** Undefined if it has no earlier session, or has forgotten that. */
  private async takeUp(abilities: unknown): Promise<string | undefined> {
    const sessionId = textAt(this.errand.thread, "sessionId");
    const canResume = field(abilities, "sessionCapabilities", "resume");
    if (!sessionId || !(canResume || field(abilities, "loadSession"))) return undefined;
    try {
      await this.request(canResume ? "session/resume" : "session/load", {
        ...this.placeFor(abilities),
        sessionId,
      });
      return sessionId;
    } catch (error) {
      if (error instanceof RpcError) return undefined;
      throw error;
    }
  }

  private async open(abilities: unknown): Promise<string> {
    const sessionId = textAt(
      await this.request("session/new", this.placeFor(abilities)),
      "sessionId",
    );
    if (!sessionId) throw new Error("it opened no session");
    return sessionId;
  }

  private async prompt(sessionId: string, text: string): Promise<unknown> {
    const { rpc } = this.program;
    const { signal } = this.errand;
    signal.throwIfAborted();
    this.promptedId = sessionId;
    const turn = rpc.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    const stopped = new Promise((wake) => signal.addEventListener("abort", wake));
    const outcome = await Promise.race([turn, stopped]);
    if (!signal.aborted) return outcome;
    rpc.notify("session/cancel", { sessionId });
    await withinTime(turn, CANCEL_MS);
    throw signal.reason;
  }

  private hear(method: string, params: unknown): void {
    if (method !== "session/update" || this.errand.signal.aborted) return;
    this.errand.heard();
    if (!this.promptedId || field(params, "sessionId") !== this.promptedId) return;
    try {
      this.updates.take(field(params, "update"));
    } catch (error) {
      this.errand.fail(error);
    }
  }

  private async answer(method: string, params: unknown): Promise<unknown> {
    const { errand } = this;
    if (method !== "session/request_permission") {
      throw new RpcError(METHOD_NOT_FOUND, "Method not found");
    }
    if (!this.promptedId || errand.signal.aborted) return CANCELLED;
    errand.heard();
    try {
      const { key, step } = this.updates.merge(field(params, "toolCall"));
      // Never one of the "always" options: the user has decided on this step alone.
      const options = field(params, "options");
      const allowing = idsOf(options, "allow_once");
      const isAllowed = await errand.permit(key, step, unfitness(step, allowing.length));
      const [optionId] = isAllowed ? allowing : idsOf(options, "reject_once");
      if (optionId === undefined || errand.signal.aborted) return CANCELLED;
      return { outcome: { outcome: "selected", optionId } };
    } catch (error) {
      errand.fail(error);
      return CANCELLED;
    }
  }
}

export async function sendOverAcp(peer: PeerCommand, errand: Errand): Promise<void> {
  const cwd = resolve(errand.primary, peer.cwd ?? ".");
  if (!isDirectory(cwd)) throw new Error(`its folder ${cwd} does not exist`);
  const client = new Client(peer, cwd, errand);
  try {
    await client.work();
  } catch (error) {
    throw explained(error);
  } finally {
    await client.close();
  }
}
