// Scripted models that answer as each local engine, and a few hosts, describe themselves.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { callTool } from "../model/replies.ts";
import { startApp, startModel, type Setup } from "./app.ts";
import { freePort } from "./sandbox.ts";
import type { Scope } from "./test.ts";

export const PASSES_TRIAL = callTool("write_file", { path: "hello.txt", content: "hi" });

/** For a test that opens set-up. With the usual list it could come upon a server that it did not start. */
export const NO_ENGINES = { local: { engines: [] } };

export const KEY = "sk-right-0123456789";
export const deadAddress = async () => `http://127.0.0.1:${await freePort()}/v1`;

const list = (...data: object[]) => ({ object: "list", data });

export const PAGES = {
  vllm: {
    "/v1/models": list(
      { id: "small", max_model_len: 8192 },
      { id: "large", max_model_len: 65_536 },
    ),
  },
  "llama.cpp": {
    "/v1/models": list({ id: "/models/a.gguf", meta: { n_ctx_train: 131_072 } }),
    "/props": {
      default_generation_settings: { n_ctx: 4096 },
      modalities: { vision: true, audio: false },
    },
  },
  lmstudio: {
    "/v1/models": list({ id: "cold" }, { id: "warm" }, { id: "text-embedding-x" }),
    "/api/v1/models": {
      models: [
        { key: "cold", max_context_length: 262_144, loaded_instances: [] },
        {
          key: "warm",
          max_context_length: 262_144,
          loaded_instances: [{ config: { context_length: 20_000 } }],
          capabilities: { vision: true },
        },
      ],
    },
  },
  ollama: {
    "/v1/models": list({ id: "qwen3:8b" }),
    "/api/ps": { models: [] as object[] },
    "/api/show": { capabilities: ["tools", "thinking"] },
  },
};

export function startEngine(scope: Scope, pages: Record<string, unknown>, setup: Setup = {}) {
  return startModel(scope, { pages, otherwise: PASSES_TRIAL, expectsRefusals: true, ...setup });
}

/** A server with only the shipped profile, which looks for engines at these addresses alone. */
export async function startFresh(scope: Scope, engines: { baseUrl: string }[], setup: Setup = {}) {
  const local = { engines: engines.map(({ baseUrl }) => new URL(baseUrl).origin) };
  const app = await startApp(scope, {
    ...setup,
    config: { local, agent: { titleTimeoutMs: 0 }, ...setup.config },
  });
  rmSync(join(app.sandbox.data, "models.json"));
  await app.restart();
  const modelsText = async () => (await app.ok("GET", "/api/models/file")).text;
  return { app, modelsText, added: async () => JSON.parse(await modelsText()).models.at(-1) };
}
