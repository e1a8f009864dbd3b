// The providers that br0agent knows, and how each differs. docs/providers.md says how each was checked.
import type { Profile, ThinkingStyle } from "../config/models.ts";
import { parseUrl } from "../protocol/text.ts";
import type { Quirks } from "./quirks.ts";

export interface Preset {
  label: string;
  /** What stands in angle brackets is for the user to fill in. */
  baseUrl: string;
  format?: string;
  /** The variables that usually hold its key. A local engine has none. */
  keys?: string[];
  keyCommand?: string;
  /** The first whose pattern fits a model's id gives its style. */
  thinking?: [RegExp, ThinkingStyle][];
  /** Likewise for what a model takes, where the provider's list of models does not say. */
  inputs?: [RegExp, string[]][];
  quirks?: Partial<Quirks>;
}

const ANY = /./;
const NEW_OUTPUT_FIELD = { outputField: "max_completion_tokens" } as const;

const OPENAI = {
  format: "openai-responses",
  thinking: [[/^(o\d|gpt-[5-9](?!.*chat))/, "reasoning_effort"]],
  inputs: [[/^(gpt-4o|gpt-4\.1|gpt-[5-9]|o[34])/, ["image", "pdf"]]],
} satisfies Partial<Preset>;
const GLM = { thinking: [[ANY, "glm"]] } satisfies Partial<Preset>;
const QWEN = {
  keys: ["DASHSCOPE_API_KEY"],
  thinking: [[/^qwen3|^qwen-(plus|flash)/, "enable_thinking"]],
} satisfies Partial<Preset>;
const KIMI = {
  keys: ["MOONSHOT_API_KEY"],
  thinking: [[/^kimi-k2\.[5-9]/, "glm"]],
  quirks: { reasoningEcho: "always", schema: { isSimple: true } },
} satisfies Partial<Preset>;
const OPEN_WEIGHTS = { thinking: [[/gpt-oss/, "reasoning_effort"]] } satisfies Partial<Preset>;
const MINIMAX = { format: "anthropic", keys: ["MINIMAX_API_KEY"] };
const GEMINI_CHAT = {
  refused: ["prompt_cache_key", "cache_salt"],
  reasoningEcho: "never",
  signsCalls: true,
  schema: { isSimple: true, dropped: ["additionalProperties", "$schema"] },
} satisfies Partial<Quirks>;
const GEMINI_KEYS = ["GEMINI_API_KEY", "GOOGLE_API_KEY"];

export const PRESETS: Record<string, Preset> = {
  lmstudio: { label: "LM Studio", baseUrl: "http://127.0.0.1:1234/v1" },
  ollama: {
    label: "Ollama",
    baseUrl: "http://127.0.0.1:11434/v1",
    quirks: { effortForOff: "none" },
  },
  "llama.cpp": {
    label: "llama.cpp",
    baseUrl: "http://127.0.0.1:8080/v1",
    thinking: [[ANY, "chat_template"]],
    quirks: { reportsProgress: true },
  },
  vllm: { label: "vLLM", baseUrl: "http://127.0.0.1:8000/v1", thinking: [[ANY, "chat_template"]] },

  anthropic: {
    label: "Anthropic",
    baseUrl: "https://api.anthropic.com/v1",
    format: "anthropic",
    keys: ["ANTHROPIC_API_KEY"],
    thinking: [
      [/-(3-7|4(-[015])?)(-[a-z]+)?(-\d{8})?$/, "budget"],
      [/^claude-(?!3)/, "adaptive"],
    ],
    inputs: [[ANY, ["image", "pdf"]]],
  },
  openai: {
    label: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    keys: ["OPENAI_API_KEY"],
    ...OPENAI,
    quirks: NEW_OUTPUT_FIELD,
  },
  google: {
    label: "Gemini",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta",
    format: "google",
    keys: GEMINI_KEYS,
    thinking: [
      [/^gemini-2\.5/, "budget"],
      [/^gemini-[3-9]/, "reasoning_effort"],
    ],
    inputs: [[/^gemini/, ["image", "pdf", "audio", "video"]]],
    quirks: GEMINI_CHAT,
  },
  azure: {
    label: "Azure OpenAI",
    baseUrl: "https://<resource>.openai.azure.com/openai/v1",
    keys: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    ...OPENAI,
    quirks: { ...NEW_OUTPUT_FIELD, keyHeader: "api-key" },
  },
  bedrock: {
    label: "Amazon Bedrock",
    baseUrl: "https://bedrock-runtime.<region>.amazonaws.com/openai/v1",
    keys: ["AWS_BEARER_TOKEN_BEDROCK"],
  },
  vertex: {
    label: "Vertex AI",
    baseUrl:
      "https://aiplatform.googleapis.com/v1/projects/<project>/locations/global/endpoints/openapi",
    keys: [],
    keyCommand: "gcloud auth application-default print-access-token",
    inputs: [[/gemini/, ["image"]]],
    quirks: GEMINI_CHAT,
  },
  cerebras: {
    label: "Cerebras",
    baseUrl: "https://api.cerebras.ai/v1",
    keys: ["CEREBRAS_API_KEY"],
    ...OPEN_WEIGHTS,
    quirks: {
      ...NEW_OUTPUT_FIELD,

      reasoningEcho: "reasoning",
      overflowsInSilence: true,
    },
  },
  cohere: {
    label: "Cohere",
    baseUrl: "https://api.cohere.ai/compatibility/v1",
    keys: ["COHERE_API_KEY"],
    quirks: { refused: ["stream_options"], reasoningEcho: "never" },
  },
  deepinfra: {
    label: "DeepInfra",
    baseUrl: "https://api.deepinfra.com/v1/openai",
    keys: ["DEEPINFRA_TOKEN", "DEEPINFRA_API_KEY"],
    quirks: { effortForOff: "none" },
  },
  deepseek: {
    label: "DeepSeek",
    baseUrl: "https://api.deepseek.com",
    keys: ["DEEPSEEK_API_KEY"],
    ...GLM,
    quirks: { reasoningEcho: "always" },
  },
  fireworks: {
    label: "Fireworks",
    baseUrl: "https://api.fireworks.ai/inference/v1",
    keys: ["FIREWORKS_API_KEY"],
  },
  groq: {
    label: "Groq",
    baseUrl: "https://api.groq.com/openai/v1",
    keys: ["GROQ_API_KEY"],
    ...OPEN_WEIGHTS,
    quirks: { refused: ["prompt_cache_key"], reasoningEcho: "reasoning" },
  },
  huggingface: {
    label: "Hugging Face",
    baseUrl: "https://router.huggingface.co/v1",
    keys: ["HF_TOKEN"],
  },
  kimi: { label: "Kimi", baseUrl: "https://api.moonshot.ai/v1", ...KIMI },
  "kimi-cn": { label: "Kimi (China)", baseUrl: "https://api.moonshot.cn/v1", ...KIMI },
  "kimi-coding": {
    label: "Kimi for Coding",
    baseUrl: "https://api.kimi.com/coding/v1",
    format: "anthropic",
    keys: ["KIMI_API_KEY"],
  },
  minimax: { label: "MiniMax", baseUrl: "https://api.minimax.io/anthropic/v1", ...MINIMAX },
  "minimax-cn": {
    label: "MiniMax (China)",
    baseUrl: "https://api.minimaxi.com/anthropic/v1",
    ...MINIMAX,
  },
  mistral: {
    label: "Mistral",
    baseUrl: "https://api.mistral.ai/v1",
    keys: ["MISTRAL_API_KEY"],
    quirks: {
      refused: ["stream_options", "cache_salt"],
      reasoningEcho: "never",
      callId: /^[A-Za-z\d]{9}$/,
      needsTurnAfterResults: true,
      sessionHeader: "x-affinity",
    },
  },
  nvidia: {
    label: "NVIDIA",
    baseUrl: "https://integrate.api.nvidia.com/v1",
    keys: ["NVIDIA_API_KEY"],
  },
  "ollama-cloud": {
    label: "Ollama cloud",
    baseUrl: "https://ollama.com/v1",
    keys: ["OLLAMA_API_KEY"],
    quirks: { effortForOff: "none" },
  },
  openrouter: {
    label: "OpenRouter",
    baseUrl: "https://openrouter.ai/api/v1",
    keys: ["OPENROUTER_API_KEY"],
    quirks: { marksCacheFor: /^anthropic\// },
  },
  perplexity: {
    label: "Perplexity",
    baseUrl: "https://api.perplexity.ai",
    keys: ["PERPLEXITY_API_KEY"],
    quirks: { refused: ["stream_options"], reasoningEcho: "never" },
  },
  qwen: {
    label: "Qwen",
    baseUrl: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    ...QWEN,
  },
  "qwen-cn": {
    label: "Qwen (China)",
    baseUrl: "https://dashscope.aliyuncs.com/compatible-mode/v1",
    ...QWEN,
  },
  siliconflow: {
    label: "SiliconFlow",
    baseUrl: "https://api.siliconflow.com/v1",
    keys: ["SILICONFLOW_API_KEY"],
  },
  together: {
    label: "Together",
    baseUrl: "https://api.together.xyz/v1",
    keys: ["TOGETHER_API_KEY"],
  },
  venice: {
    label: "Venice",
    baseUrl: "https://api.venice.ai/api/v1",
    keys: ["VENICE_API_KEY"],
    quirks: {
      refused: ["cache_salt"],
      effortForOff: "none",
      body: { venice_parameters: { include_venice_system_prompt: false } },
    },
  },
  vercel: {
    label: "Vercel AI Gateway",
    baseUrl: "https://ai-gateway.vercel.sh/v1",
    keys: ["AI_GATEWAY_API_KEY"],
  },
  xai: {
    label: "xAI",
    baseUrl: "https://api.x.ai/v1",
    keys: ["XAI_API_KEY"],
    quirks: { ...NEW_OUTPUT_FIELD, schema: { dropped: ["additionalProperties"] } },
  },
  zai: {
    label: "Z.ai",
    baseUrl: "https://api.z.ai/api/paas/v4",
    keys: ["ZAI_API_KEY", "ZHIPU_API_KEY"],
    ...GLM,
  },
  "zai-coding": {
    label: "Z.ai coding plan",
    baseUrl: "https://api.z.ai/api/coding/paas/v4",
    keys: ["ZAI_API_KEY", "ZHIPU_API_KEY"],
    ...GLM,
  },
  zhipu: {
    label: "Zhipu",
    baseUrl: "https://open.bigmodel.cn/api/paas/v4",
    keys: ["ZHIPU_API_KEY"],
    ...GLM,
  },
};

/** Other names that people, and the catalog, know them by. */
const ALIASES = new Map([
  ["gemini", "google"],
  ["moonshot", "kimi"],
  ["moonshotai", "kimi"],
  ["dashscope", "qwen"],
  ["alibaba", "qwen"],
  ["glm", "zai"],
  ["zhipuai", "zhipu"],
  ["togetherai", "together"],
  ["fireworksai", "fireworks"],
  ["amazonbedrock", "bedrock"],
  ["googlevertex", "vertex"],
]);

const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

function isAt(preset: Preset, asked: string): boolean {
  const [, host = ""] = /^https:\/\/([^/]+)/.exec(preset.baseUrl) ?? [];
  const [start = "", end] = host.split(/<\w+>/);
  return end === undefined
    ? asked === start && start !== ""
    : asked.startsWith(start) && asked.endsWith(end);
}

/** The preset that a profile names, or else the one at its host. */
export function presetIdOf({
  provider,
  baseUrl,
}: Pick<Profile, "provider" | "baseUrl">): string | undefined {
  const name = plain(ALIASES.get(plain(provider)) ?? provider);
  const host = parseUrl(baseUrl)?.host ?? "";
  const all = Object.entries(PRESETS);
  const found =
    all.find(([id, { label }]) => name && (plain(id) === name || plain(label) === name)) ??
    all.find(([, preset]) => isAt(preset, host));
  return found?.[0];
}

export function presetOf(profile: Pick<Profile, "provider" | "baseUrl">): Preset | undefined {
  return PRESETS[presetIdOf(profile) ?? ""];
}
