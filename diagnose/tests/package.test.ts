import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { IgnoreRules } from "../../src/platform/ignore-rules.ts";
import { walkFiles } from "../../src/platform/walk.ts";
import { startApp } from "../harness/app.ts";
import { DEFERRED } from "../harness/prompts.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { POSIX_ONLY, ROOT, test } from "../harness/test.ts";

const importRoot = (name) => import(pathToFileURL(join(ROOT, name)).href);
const namesOf = (module) =>
  Object.keys(module).filter((name) => !/^(default|__esModule|module\.exports)$/.test(name));
const filesIn = (folder) =>
  [...walkFiles(join(ROOT, folder), IgnoreRules.above(ROOT, ROOT), assert.fail)].map(
    ({ path }) => path,
  );

test("common.js and models.js export their documented names, and no others", async (t) => {
  const common = await importRoot("common.js");
  assert.deepEqual(namesOf(common), [
    "DIR_OP",
    "DIR_OPS",
    "MODE",
    "MODE_TOOLS",
    "TOOL",
    "TOOL_NAMES",
  ]);
  const app = await startApp(t);
  const served = await import(
    `data:text/javascript,${encodeURIComponent((await app.call("GET", "/common.js")).text)}`
  );
  for (const name of namesOf(common)) assert.deepEqual(served[name], common[name]);
  await app.tool("list_dir", {});
  assert.deepEqual(
    app.model.requests[0]!.body.tools!.map((tool) => tool.function.name),
    common.TOOL_NAMES.filter((name) => !DEFERRED.includes(name)),
  );

  const models = await importRoot("models.js");
  assert.deepEqual(namesOf(models), ["SHIPPED_MODELS", "validateModels"]);
  // Sessions store this key, so the hash must never change.
  assert.equal(
    models.validateModels(models.SHIPPED_MODELS).models[0].modelKey,
    "qwen3.8-flash-next#7a4d8ff2",
  );
  assert.throws(() => models.validateModels({ models: [{}] }), /model-id/);
});

const LAYERS =
  "protocol platform config providers sessions telemetry snapshots artifacts git knowledge context tools agent integrations wiring.ts app.ts whole-sessions.ts embed http cli".split(
    " ",
  );

test("imports point one way, and none is a package", () => {
  const layerOf = (file) => LAYERS.indexOf(relative(join(ROOT, "src"), file).split(sep)[0]!);
  const faults: string[] = [];
  for (const file of [...filesIn("src"), ...filesIn("web")].filter((name) =>
    name.endsWith(".ts"),
  )) {
    const isPage = layerOf(file) < 0;
    for (const [, target] of fs
      .readFileSync(file, "utf8")
      .matchAll(/(?:from |import\()"([^"\s]+)"[;)]/g)) {
      const resolved = resolve(dirname(file), target!);
      const isAllowed = !target!.startsWith(".")
        ? target!.startsWith("node:") && layerOf(file) > 0
        : isPage
          ? layerOf(resolved) === 0 || resolved.startsWith(join(ROOT, "web"))
          : layerOf(resolved) >= 0 && layerOf(resolved) <= layerOf(file);
      if (!isAllowed) faults.push(`${relative(ROOT, file).replaceAll(sep, "/")} ${target}`);
    }
  }
  const exceptions = [
    "src/cli/demo.ts ../../diagnose/model/demo.ts",
    "src/embed/agent.ts ../../index.d.ts",
    "src/platform/package.ts ../../package.json",
  ];
  assert.deepEqual(faults, exceptions);
  assert.equal(
    JSON.parse(fs.readFileSync(join(ROOT, "package.json"), "utf8")).dependencies,
    undefined,
  );
});

test(
  "an unbuilt checkout builds itself once, and again only after a change",
  async (t) => {
    const sandbox = new Sandbox(t);
    for (const file of filesIn("").filter((name) => fs.statSync(name).isFile())) {
      fs.cpSync(file, sandbox.path(relative(ROOT, file)));
    }
    fs.symlinkSync(join(ROOT, "node_modules"), sandbox.path("node_modules"));
    const command = [process.execPath, "server.js"];
    const start = async () => (await sandbox.run(["--version"], { command })).stderr;
    assert.equal(await start(), "Building br0agent...\n");
    assert.equal(await start(), "");
    fs.appendFileSync(sandbox.path("web/main.ts"), "\n");
    assert.equal(await start(), "Building br0agent...\n");

    const own =
      '// mine\n{"models": [{"model-id": "mine", "label": "m", "baseUrl": "http://127.0.0.1:1"}]}';
    sandbox.write({ "models.json": own });
    await sandbox.run(["ls"], { command });
    assert.equal(fs.readFileSync(join(sandbox.data, "models.json"), "utf8"), own);
  },
  POSIX_ONLY,
);
