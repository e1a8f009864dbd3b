// The agents. `files` are written under the agent's throw-away HOME; `serve` gives a command and the path to poll.
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { opt, PEERS } from "./options.mjs";

export const PROMPT = "Do the task.";
export const bin = (name) => join(PEERS, "node_modules", ".bin", name);

const product = (entry) => ({
  tools: "br0agent",
  files: (baseUrl) => ({
    "config.json": {},
    "models.json": {
      defaultModelId: "m",
      models: [{ "model-id": "m", label: "m", baseUrl, contextLength: 1000000 }],
    },
  }),
  run: (home) => [
    process.execPath,
    entry(home),
    "-p",
    PROMPT,
    "--json",
    "--config",
    join(home, "config.json"),
    "--models",
    join(home, "models.json"),
  ],
  serve: (port, home) => [
    [process.execPath, entry(home), "--port", port, "--no-browser"],
    "/api/health",
  ],
});

export const AGENTS = {
  floor: product(() => fileURLToPath(new URL("floor.mjs", import.meta.url))),
  br0agent: product(() => resolve(opt.checkout, "server.js")),
  packed: product((home) => join(dirname(home), "package", "server.js")),
  pi: {
    package: "@earendil-works/pi-coding-agent",
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    files: (baseUrl) => ({
      ".pi/agent/models.json": {
        providers: {
          bench: {
            baseUrl,
            api: "openai-completions",
            apiKey: "none",
            models: [{ id: "m", contextWindow: 1000000 }],
          },
        },
      },
    }),
    run: () => [bin("pi"), "--model", "bench/m", "--mode", "json", "-p", PROMPT],
  },
  codex: {
    package: "@openai/codex",
    files: (url) => ({
      ".codex/config.toml": `model = "m"\nmodel_provider = "bench"\nmodel_context_window = 1000000\ncheck_for_update_on_startup = false
        [analytics]\nenabled = false\n[feedback]\nenabled = false
        [features]\napps = false\nplugins = false\napi_key_model_discovery = false\nmodel_catalog_lookup = false
        [model_providers.bench]\nname = "bench"\nbase_url = "${url}"\nwire_api = "responses"\n`,
    }),
    run: () => [bin("codex"), "exec", "--json", "--sandbox", "danger-full-access", PROMPT], // The others have no sandbox to pay for.
  },
  opencode: {
    package: "opencode-ai",
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    },
    files: (baseURL) => ({
      ".config/opencode/opencode.json": {
        model: "bench/m",
        share: "disabled",
        provider: {
          bench: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL },
            models: { m: { limit: { context: 1000000, output: 100000 } } },
          },
        },
      },
    }),
    run: () => [bin("opencode"), "run", "--format", "json", PROMPT],
    serve: (port) => [[bin("opencode"), "serve", "--port", port], "/global/health"],
  },
  qwen: {
    package: "@qwen-code/qwen-code",
    files: () => ({
      ".qwen/settings.json": {
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        model: { skipLoopDetection: true, generationConfig: { contextWindowSize: 1000000 } },
      },
    }),
    run: (home, url) => [
      bin("qwen"),
      "--auth-type",
      "openai",
      "--openai-base-url",
      url,
      "--openai-api-key",
      "none",
      "-m",
      "m",
      "--yolo",
      "-o",
      "stream-json",
      PROMPT,
    ],
  },
};
