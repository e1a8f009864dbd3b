import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { assertRefused } from "../harness/app.ts";
import { KEY, startEngine, startFresh } from "../harness/engines.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";

test("the catalog is fetched only when asked for, kept for a day, and not needed offline", async (t) => {
  const host = await startEngine(t, {});
  const model = {
    name: "Big",
    tool_call: true,
    limit: { context: 64_000 },
    cost: { input: 1, output: 2, cache_read: 0.1 },
    modalities: { input: ["text", "image"] },
  };
  const catalog = {
    acme: {
      name: "Acme",
      npm: "@ai-sdk/openai-compatible",
      api: `${host.baseUrl}/`,
      env: ["ACME_REGION", "ACME_API_KEY"],
      models: { big: model, old: { status: "deprecated" } },
    },
    groq: { name: "Groq", npm: "@ai-sdk/groq", models: { big: model } },
    odd: { npm: "its-own", api: "https://odd.test", models: { big: model } },
    broken: 7,
  };
  const site = await startEngine(t, { "/api.json": catalog });
  const config = { catalogUrl: site.baseUrl.replace("/v1", "/api.json") };
  const { app, added } = await startFresh(t, [], { config, env: { ACME_API_KEY: KEY } });
  const builtIn = (await app.ok("GET", "/api/setup")).providers.length;
  assert.equal(site.lookups.length, 0);
  const more = async () => (await app.ok("POST", "/api/setup/catalog")).providers.slice(builtIn);
  const acme = {
    provider: "acme",
    label: "Acme",
    baseUrl: host.baseUrl,
    format: "openai-chat",
    apiKey: "$ACME_API_KEY",
    hasKey: true,
  };
  assert.deepEqual([await more(), await more(), site.lookups.length], [[acme], [acme], 1]);

  await app.ok("POST", "/api/setup/connect", { ...acme, modelId: "big" });
  const { label, contextLength, vision, cost } = await added();
  assert.deepEqual(
    [label, contextLength, vision, cost],
    ["Big", 64_000, true, { input: 1, cachedInput: 0.1, output: 2 }],
  );

  const file = join(app.sandbox.data, "catalog.json");
  const age = () =>
    writeFiles(app.sandbox.data, {
      "catalog.json": readFileSync(file, "utf8").replace(
        /"fetchedAt":\d+/,
        `"fetchedAt":${Date.now() - 25 * 3_600_000}`,
      ),
    });
  age();
  assert.deepEqual([await more(), site.lookups.length], [[acme], 2]);
  age();
  await site.close();
  assert.deepEqual(await more(), [acme]);
  rmSync(file);
  assertRefused(
    await app.call("POST", "/api/setup/catalog"),
    502,
    "backend_failed",
    /catalog .* could not be reached.*work without it/,
  );
});
