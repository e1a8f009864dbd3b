import assert from "node:assert/strict";
import { prepare } from "../harness/app.ts";
import { deadAddress, KEY, PAGES, PASSES_TRIAL } from "../harness/engines.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";
import { httpFault, say } from "../model/replies.ts";

test("doctor checks the settings, the programs and each profile, and says how to mend each fault", async (t) => {
  const { sandbox, model, profile } = await prepare(t, {
    pages: PAGES.vllm,
    models: ["small", "large"],
    apiKey: KEY,
    otherwise: PASSES_TRIAL,
    expectsRefusals: true,
    profile: { "model-id": "small", apiKey: KEY, contextLength: 8192 },
  });
  const well = await sandbox.run(["doctor"]);
  assert.deepEqual(
    [
      well.code,
      /^ok +Scripted answers and calls tools/m.test(well.stdout),
      well.stdout.includes("FAIL"),
    ],
    [0, true, false],
  );

  const changes = {
    window: { contextLength: 32_768 },
    talker: {},
    key: { apiKey: "sk-wrong-0123456789" },
    variable: { apiKey: "$NOT_SET" },
    name: { "model-id": "larg" },
    address: { baseUrl: await deadAddress() },
    busy: {},
  };
  sandbox.save("models.json", {
    models: Object.entries(changes).map(([name, change]) => ({
      ...profile,
      name,
      label: name,
      ...change,
    })),
  });
  sandbox.save("config.json", { prot: 1, shell: { program: "no-such-shell" } });
  model.script.push(PASSES_TRIAL, say("Words."), httpFault(402, {}));
  const { code, stdout } = await sandbox.run(["doctor"], { env: { PATH: sandbox.project } });
  const expected = [
    /^note .*"prot" is unknown/m,
    /^FAIL .*no-such-shell.*shell\.program/m,
    /^note +ripgrep is not on PATH/m,
    /^FAIL +window has .*Set its contextLength to 8192/m,
    /^FAIL +talker .*no tool call/m,
    /^FAIL +key .*refused the API key.*apiKey/m,
    /^FAIL .*\$NOT_SET/m,
    /^FAIL +name .*such as "large"/m,
    /^FAIL +address .*Start the model server/m,
    /^FAIL +busy .*Add credit/m,
  ];
  for (const pattern of expected) assert.match(stdout, pattern);
  assert.deepEqual([code, stdout.includes("sk-wrong")], [1, false]);

  writeFiles(sandbox.data, { "config.json": "{", "models.json": '{"models": 1}' });
  assert.match(
    (await sandbox.run(["doctor"])).stdout,
    /^FAIL .*config.json, line 1.*\nFAIL .*models.json, line 1/,
  );
});

test("doctor tries a profile through a plugin's provider, and says why a plugin gives none", async (t) => {
  const { sandbox } = await prepare(t, {
    profile: { format: "echo" },
    config: { plugins: ["p.mjs"] },
    expectsRefusals: true,
  });
  const echo = `async function* () { yield { type: "call", name: "write_file", args: {} }; }`;
  writeFiles(sandbox.data, { "p.mjs": `export default { providers: { echo: ${echo} } };` });
  const well = await sandbox.run(["doctor"]);
  assert.match(well.stdout, /^ok +Scripted answers and calls tools/m);
  assert.equal(well.code, 0);

  writeFiles(sandbox.data, { "p.mjs": 'throw new Error("broken");' });
  assert.match((await sandbox.run(["doctor"])).stdout, /^note .*plugin p .*broken.*\nFAIL .*echo/m);
});
