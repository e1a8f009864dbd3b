import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { validateModels } from "../../src/config/models.ts";
import { parseJsonc } from "../../src/protocol/jsonc.ts";
import { lookUp } from "../../src/providers/setup/lookup.ts";
import { assertRefused, prepare, startApp } from "../harness/app.ts";
import {
  deadAddress,
  KEY,
  PAGES,
  PASSES_TRIAL,
  startEngine,
  startFresh,
} from "../harness/engines.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";
import { say } from "../model/replies.ts";

test("each local engine is found, with its models as they are loaded, and the keys in the environment", async (t) => {
  const engines = await Promise.all(Object.values(PAGES).map((pages) => startEngine(t, pages)));
  const strangers = [await startEngine(t, {}), { baseUrl: await deadAddress() }];
  const { app } = await startFresh(t, [...engines, ...strangers], { env: { GROQ_API_KEY: KEY } });
  const { text, body } = await app.call("GET", "/api/setup");
  const found = body.engines.flatMap(({ provider, models }) =>
    models.map(({ id, contextLength, inputs = [] }) =>
      [provider, id, contextLength, ...inputs].join(" "),
    ),
  );
  assert.deepEqual(found, [
    "vllm small 8192",
    "vllm large 65536",
    "llama.cpp /models/a.gguf 4096 image",
    "lmstudio warm 20000 image",
    "lmstudio cold ",
    "ollama qwen3:8b ",
  ]);
  assert.deepEqual(
    body.providers.filter(({ hasKey }) => hasKey).map(({ apiKey }) => apiKey),
    ["$GROQ_API_KEY"],
  );
  assert.ok(body.isNeeded && !text.includes(KEY));
  assert.ok(engines.every(({ requests }) => requests.length === 0));
});

test("given only an address, both of its models can be chosen, each with its own window", async (t) => {
  const engine = await startEngine(t, PAGES.vllm);
  const { app, added } = await startFresh(t, []);
  const baseUrl = new URL(engine.baseUrl).host;
  assert.equal((await app.ok("POST", "/api/setup/models", { baseUrl })).baseUrl, engine.baseUrl);
  for (const modelId of ["small", "large", "large"]) {
    await app.ok("POST", "/api/setup/connect", { baseUrl, modelId });
  }
  const { models, defaultModelKey, isShipped } = await app.ok("GET", "/api/models");
  assert.deepEqual(
    models.slice(1).map(({ modelId, contextLength }) => [modelId, contextLength]),
    [
      ["small", 8192],
      ["large", 65_536],
    ],
  );
  assert.deepEqual(
    [defaultModelKey, isShipped, app.sandbox.has("hello.txt")],
    [models[2].modelKey, false, false],
  );
  assert.deepEqual(await added(), {
    "model-id": "large",
    label: "large",
    provider: "vllm",
    baseUrl: engine.baseUrl,
    contextLength: 65_536,
    thinking: { style: "chat_template" },
  });
  assert.equal((await app.ok("GET", "/api/setup")).isNeeded, false);
});

test("a model that the test has loaded is saved with the window that it then has", async (t) => {
  const pages = structuredClone(PAGES.ollama);
  const loads = () => (
    pages["/api/ps"].models.push({ name: "qwen3:8b", context_length: 4096 }),
    PASSES_TRIAL
  );
  const { baseUrl } = await startEngine(t, pages, { script: [loads] });
  const { app, added } = await startFresh(t, []);
  const { modelKey, ...connection } = await app.ok("POST", "/api/setup/connect", {
    baseUrl,
    modelId: "qwen3:8b",
  });
  assert.deepEqual(connection, {
    label: "qwen3:8b",
    contextLength: 4096,
    wasKnown: false,
    isWindowKnown: true,
    streams: true,
    callsTools: true,
  });
  await app.ok("POST", "/api/setup/window", { modelKey, contextLength: 16_000 });
  assert.equal((await added()).contextLength, 16_000);
  assertRefused(
    await app.call("POST", "/api/setup/window", { modelKey, contextLength: 5 }),
    400,
    "bad_request",
  );
});

test("a host's own list gives windows, inputs, thinking and prices, and a key of the environment is not copied", async (t) => {
  const { app, added, modelsText } = await startFresh(t, [], { env: { MY_KEY: KEY } });
  const capabilities = {
    image_input: { supported: true },
    pdf_input: { supported: true },
    thinking: { types: { adaptive: { supported: true } } },
  };
  const cases: [string, object, object][] = [
    [
      "anthropic",
      {
        data: [
          {
            id: "m",
            display_name: "Em",
            max_input_tokens: 200_000,
            max_tokens: 64_000,
            capabilities,
          },
        ],
      },
      {
        label: "Em",
        format: "anthropic",
        contextLength: 200_000,
        maxOutput: 32_000,
        vision: true,
        inputs: ["pdf"],
        thinking: { style: "adaptive" },
      },
    ],
    [
      "google",
      {
        models: [
          {
            name: "models/gemini-3-x",
            inputTokenLimit: 1e6,
            supportedGenerationMethods: ["generateContent"],
          },
        ],
      },
      {
        label: "gemini-3-x",
        format: "google",
        contextLength: 1e6,
        vision: true,
        inputs: ["pdf", "audio", "video"],
        thinking: { style: "reasoning_effort" },
      },
    ],
    [
      "openrouter",
      {
        data: [
          {
            id: "m",
            context_length: 9000,
            architecture: { input_modalities: ["text", "file"] },
            supported_parameters: ["reasoning"],
            pricing: { prompt: "0.0000011", completion: "0.000004" },
          },
        ],
      },
      {
        label: "m",
        contextLength: 9000,
        inputs: ["pdf"],
        thinking: { style: "openrouter" },
        cost: { input: 1.1, output: 4 },
      },
    ],
    [
      "openai",
      { data: [{ id: "gpt-5" }, { id: "whisper-1" }] },
      {
        label: "gpt-5",
        format: "openai-responses",
        contextLength: 128_000,
        vision: true,
        inputs: ["pdf"],
        thinking: { style: "reasoning_effort" },
      },
    ],
  ];
  for (const [provider, page, expected] of cases) {
    const { baseUrl, lookups } = await startEngine(t, { "/v1/models": page }, { apiKey: KEY });
    const endpoint = { provider, baseUrl, apiKey: KEY };
    const { models } = await app.ok("POST", "/api/setup/models", endpoint);
    assert.deepEqual([models.length, lookups.length], [1, 1]);
    assert.ok(JSON.stringify(lookups[0]!.headers).includes(KEY));
    await app.ok("POST", "/api/setup/connect", { ...endpoint, modelId: models[0].id });
    assert.deepEqual(await added(), {
      "model-id": models[0].id,
      provider,
      baseUrl,
      apiKey: "$MY_KEY",
      ...expected,
    });
  }
  assert.ok(!(await modelsText()).includes(KEY));
});

test("a fault names its field, and nothing is saved until a call has been made", async (t) => {
  const engine = await startEngine(t, PAGES.vllm, { apiKey: KEY, models: ["small"] });
  const { app, modelsText } = await startFresh(t, []);
  const before = await modelsText();
  const connect = (change: object) =>
    app.call("POST", "/api/setup/connect", {
      baseUrl: engine.baseUrl,
      apiKey: KEY,
      modelId: "small",
      ...change,
    });
  const faults: [object, string, RegExp][] = [
    [{ apiKey: "sk-wrong-0123456789" }, "apiKey", /refused the API key/],
    [{ apiKey: "$NOT_SET" }, "apiKey", /NOT_SET, which is not set/],
    [{ modelId: "smal" }, "model-id", /does not know the model "smal"/],
    [{ baseUrl: await deadAddress() }, "baseUrl", /could not be reached/],
    [{ baseUrl: app.server.url }, "baseUrl", /did not answer as a model server/],
    [{ baseUrl: "ftp://x" }, "baseUrl", /must be like/],
    [{ baseUrl: "https://<resource>.test" }, "baseUrl", /in place of <resource>/],
  ];
  for (const [change, field, pattern] of faults) {
    const { body, text } = await connect(change);
    assert.deepEqual(
      [body.field, pattern.test(body.error), text.includes("sk-wrong")],
      [field, true, false],
      text,
    );
  }
  engine.script.push(say("I would rather not."));
  assertRefused(await connect({}), 502, "backend_failed", /did not make the tool call/);
  assert.equal(await modelsText(), before);
  engine.script.push({ text: "Hi.", whole: true });
  const { streams, callsTools } = (await connect({ withoutTools: true })).body;
  assert.deepEqual([streams, callsTools], [false, false]);

  const [profile] = validateModels({ models: [app.profile] }).models;
  const asking = { profile: profile!, headers: {}, timeoutMs: 5000, signal: AbortSignal.abort() };
  const asked = engine.lookups.length;
  await assert.rejects(lookUp(asking, new URL(`${engine.baseUrl}/models`)));
  assert.equal(engine.lookups.length, asked, "nothing is asked for a client that has gone");
});

test("adding and mending keep the user's other entries, comments and line endings", async (t) => {
  const engine = await startEngine(t, PAGES.vllm, { apiKey: KEY });
  const app = await startApp(t);
  const own = `{"model-id": "old", "label": "Mine", /* why */ "baseUrl": "${engine.baseUrl}/", "timeoutMs": 9000}`;
  const lines = [
    "\ufeff// My models",
    "{",
    '\t"titleModelId": "old", // cheap',
    '\t"models": [',
    `\t\t${own} // last, but [not] least`,
    "\t],",
    "}",
    "",
  ];
  writeFiles(app.sandbox.data, { "models.json": lines.join("\r\n") });
  const saved = () => readFileSync(join(app.sandbox.data, "models.json"), "utf8");
  const endpoint = { baseUrl: engine.baseUrl, apiKey: KEY };
  await app.ok("POST", "/api/setup/connect", { ...endpoint, modelId: "large" });
  assert.ok(
    saved().startsWith(
      `${lines.slice(0, 4).join("\r\n")}\r\n\t\t${own}, // last, but [not] least\r\n\t\t{\r\n\t\t\t"model-id": "large",`,
    ),
    saved(),
  );
  assert.doesNotMatch(saved(), /[^\r]\n/);

  const replaces = (await app.ok("GET", "/api/models")).models[0].modelKey;
  await app.ok("POST", "/api/setup/connect", { ...endpoint, modelId: "small", replaces });
  const { models, titleModelId, defaultModelId } = parseJsonc(saved()) as never as {
    models;
    titleModelId;
    defaultModelId;
  };
  assert.deepEqual(
    [models.length, models[0].timeoutMs, models[0].apiKey, titleModelId, defaultModelId],
    [2, 9000, KEY, "small", "large"],
  );
  assert.match(saved(), /My models[^]*cheap[^]*why[^]*least/);

  writeFiles(app.sandbox.data, { "models.json": "{ broken" });
  assertRefused(
    await app.call("POST", "/api/setup/connect", { ...endpoint, modelId: "large" }),
    400,
    "bad_models",
    /Nothing was saved/,
  );
  assert.equal(saved(), "{ broken");
});

test("a mended profile keeps what was tuned for its model and host, and nothing else", async (t) => {
  const pages = {
    "/v1/models": {
      data: [
        { id: "a", context_length: 99_000 },
        {
          id: "b",
          context_length: 9000,
          pricing: { prompt: "0.000001" },
          capabilities: { vision: false },
        },
      ],
    },
  };
  const engine = await startEngine(t, pages);
  const tuned = {
    contextLength: 16_000,
    vision: true,
    cost: { input: 15 },
    headers: { "x-token": KEY },
  };
  const app = await startApp(t, {
    profile: { "model-id": "a", baseUrl: engine.baseUrl, ...tuned },
  });
  const inFile = async () => JSON.parse((await app.ok("GET", "/api/models/file")).text).models;
  async function mend(change: object) {
    const replaces = (await app.ok("GET", "/api/models")).defaultModelKey;
    await app.ok("POST", "/api/setup/connect", { baseUrl: engine.baseUrl, replaces, ...change });
    return (await inFile())[0];
  }
  assert.deepEqual(await mend({ modelId: "a", apiKey: `Bearer ${KEY}\u200b` }), {
    ...app.profile,
    apiKey: KEY,
  });
  const { contextLength, vision, cost, headers } = await mend({ modelId: "b" });
  assert.deepEqual(
    [contextLength, vision, cost, headers],
    [9000, false, { input: 1 }, tuned.headers],
  );

  for (const format of ["openai-chat", "anthropic"]) {
    await app.ok("POST", "/api/setup/connect", {
      baseUrl: `"${engine.baseUrl}/#/chat"`,
      apiKey: "",
      modelId: "b",
      format,
    });
  }
  assert.deepEqual(
    (await inFile()).map(({ label, apiKey }) => [label, apiKey]),
    [
      ["b", KEY],
      ["b (anthropic)", undefined],
    ],
  );

  app.sandbox.save("models.json", {
    models: [{ ...app.profile, baseUrl: "https://model.test/v1", apiKey: KEY }],
  });
  assert.deepEqual(await mend({ modelId: "a" }), {
    "model-id": "a",
    label: "a",
    baseUrl: engine.baseUrl,
    contextLength: 99_000,
  });
  assert.ok(
    !JSON.stringify([engine.lookups.at(-1)!.headers, engine.requests.at(-1)!.headers]).includes(
      KEY,
    ),
  );

  writeFiles(app.sandbox.data, {
    "models.json": Buffer.from(
      `// B\xfcro\n${JSON.stringify({ models: [app.profile] })}`,
      "latin1",
    ),
  });
  assertRefused(
    await app.call("POST", "/api/setup/connect", { baseUrl: engine.baseUrl, modelId: "b" }),
    400,
    "bad_models",
    /not UTF-8/,
  );
});

test("-p says what to do when the shipped profile does not answer", async (t) => {
  const shipped = {
    "model-id": "qwen3.8-flash-next",
    label: "Qwenox Flash (local)",
    baseUrl: await deadAddress(),
  };
  const { sandbox } = await prepare(t, { profile: shipped, config: { agent: { retryLimit: 1 } } });
  const { code, stderr } = await sandbox.run(["-p", "Hi"]);
  assert.equal(code, 1);
  assert.match(stderr, /could not be reached[^]*run br0agent and pick one on the page/);
});
