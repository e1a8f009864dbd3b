// Opt-in: the engine suite's smoke test, on each profile in the user's own models.json.
// It contacts those backends, and may cost money. MODEL=<id> picks one. Commands are turned off.
import assert from "node:assert/strict";
import { findLocations } from "../../src/config/locations.ts";
import { findProfile, validateModels } from "../../src/config/models.ts";
import { UserFile } from "../../src/config/user-file.ts";
import { ofType } from "../harness/client.ts";
import { Sandbox } from "../harness/sandbox.ts";
import { test } from "../harness/test.ts";

const PROMPT = "Create the file hello.txt with the content: hi";
const path = findLocations({}, process.env).modelsFile;
const { models } = new UserFile({ path, errorCode: "bad_models", parse: validateModels }).current();
const chosen = process.env.MODEL ? [findProfile(models, process.env.MODEL)] : models;

for (const profile of chosen) {
  test(
    `${profile?.label ?? process.env.MODEL} writes hello.txt`,
    async (t) => {
      assert.ok(profile, `there is no such model in ${path}`);
      const sandbox = new Sandbox(t);
      sandbox.save("config.json", {
        agent: { maxToolRounds: 8 },
        tools: { disabled: ["run_command"] },
      });
      const files = ["--models", path, "--config", `${sandbox.data}/config.json`];
      // Keys may come from the user's variables, or from commands that need the real home.
      const own = { BR0AGENT_HOME: sandbox.data, OTEL_SDK_DISABLED: "true" };
      const env = { ...process.env, ...own } as Record<string, string>;
      const run = await sandbox.run(
        ["-p", PROMPT, "--json", "--model", profile.modelKey, ...files],
        { env },
      );
      assert.equal(run.code, 0, run.stderr);
      assert.equal(sandbox.read("hello.txt").trim(), "hi");
      const [, second] = ofType(
        run.stdout
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line)),
        "usage",
      );
      // Reported and not required: some backends have no cache, or do not say.
      t.note(`second request: ${second.cachedInput} of ${second.input} tokens from the cache`);
    },
    { timeout: 600_000 },
  );
}
