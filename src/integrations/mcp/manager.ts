// What the settings show of the MCP servers, and what can be done with one there.
import type { Seat } from "../../agent/extensions.ts";
import { withValue } from "../../protocol/jsonc-edit.ts";
import { AppError } from "../../protocol/errors.ts";
import type { ServerAction, ServerList, ServerView } from "../../protocol/extensions.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import { redact } from "../../config/credentials.ts";
import type { Extensions } from "../extensions.ts";
import { commandOf } from "./prompts.ts";
import type { Listed } from "./roster.ts";

const MAX_DESCRIPTION_LENGTH = 200;

export class ServerManager {
  constructor(
    private readonly extensions: Extensions,
    private readonly seat: Seat,
  ) {}

  async list(): Promise<ServerList> {
    const servers = (await this.listed()).map((listed) => this.viewOf(listed));
    return { servers, note: this.note() };
  }

  async change(action: ServerAction, name: string): Promise<void> {
    const { extensions, seat } = this;
    const { configFile } = extensions.services.settings;
    const all = await this.listed();
    const { source, plan } = all.find((one) => one.name === name) ?? {};
    if (!source) throw new AppError("not_found", `There is no MCP server "${clip(name, 80)}".`);
    if (action === "connect") {
      const server = plan && extensions.claim(seat, all).find((one) => one.name === name);
      if (!server) throw new AppError("conflict", `The MCP server "${name}" is not in use here.`);
      await server.stop();
      return void server.prepare();
    }
    if (source !== "user") {
      throw new AppError("bad_request", `The MCP server "${name}" is not from your own config.`);
    }
    const path = ["mcpServers", name, "disabled"];
    configFile.save(withValue(configFile.editableText(), path, action === "off"));
    await extensions.endUnwantedServers();
  }

  private async listed(): Promise<Listed[]> {
    return this.extensions.list(this.seat, (await this.extensions.refresh()).collection);
  }

  private note(): string | undefined {
    const { isPure, settings } = this.extensions.services;
    if (isPure) return "br0agent was started with --pure, so no server is used.";
    if (settings.config().disabledPlugins.includes("mcp")) {
      return "MCP is turned off, under Plugins.";
    }
    const { isTrusted, config } = settings.projects.view(this.seat.primary);
    const isHeldBack = !isTrusted && config.mcpServers !== undefined;
    return isHeldBack
      ? "This folder has servers of its own, which are left out until you trust it."
      : undefined;
  }

  private viewOf({ name, source, plan, state, problem }: Listed): ServerView {
    const server = plan && this.extensions.servers.find(plan);
    const { tools = [], prompts = [] } = server?.catalog ?? {};
    const lastError = problem ?? server?.lastError;
    const secrets = this.extensions.services.settings.credentials.secrets();
    return {
      name,
      source,
      transport: plan && ("url" in plan.target ? "http" : "stdio"),
      state: state ?? server?.state ?? "idle",
      protocol: server?.protocol,
      tools: [...tools].map(([tool, { description = "" }]) => {
        return { name: tool, description: clip(oneLine(description), MAX_DESCRIPTION_LENGTH) };
      }),
      commands: server ? prompts.map((prompt) => commandOf(server, prompt).name) : [],
      lastError: lastError && redact(lastError, secrets),
    };
  }
}
