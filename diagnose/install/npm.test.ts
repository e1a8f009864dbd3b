// The product as npm delivers it. npm works offline, from the cache that `npm ci` has filled.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { prepare } from "../harness/app.ts";
import { assertServesAndWorks } from "../harness/installed.ts";
import type { Sandbox } from "../harness/sandbox.ts";
import { POSIX_ONLY, ROOT, test } from "../harness/test.ts";
import { bytesUnder } from "../harness/undo.ts";
import { say } from "../model/replies.ts";

/** Folders with a `node` and an `npm` in them. */
const NODES = process.env.NODES?.split(delimiter) ?? [dirname(process.execPath)];
const GIT_URL = `git+${pathToFileURL(ROOT).href}`;
const MAX_INSTALLED_BYTES = 1_500_000;
const OPTIONS = { ...POSIX_ONLY, timeout: 600_000 };

const npmHere = (...args: string[]) =>
  execFileSync("npm", args, { cwd: ROOT, encoding: "utf8", stdio: "pipe" }).trim();

const pack = ({ root }: Sandbox) =>
  join(root, npmHere("pack", "--silent", "--pack-destination", root));

function npmEnvironment({ root }: Sandbox, node: string) {
  const cache = join(root, "npm-cache");
  fs.mkdirSync(cache);
  fs.mkdirSync(join(root, "global", "lib"), { recursive: true });
  fs.symlinkSync(join(npmHere("config", "get", "cache"), "_cacache"), join(cache, "_cacache"));
  return {
    PATH: [join(root, "global", "bin"), node, process.env.PATH].join(delimiter),
    npm_config_cache: cache,
    npm_config_prefix: join(root, "global"),
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
  };
}

async function succeed(sandbox: Sandbox, command: string[], options) {
  const { code, stdout, stderr } = await sandbox.run([], { ...options, command });
  assert.equal(code, 0, stderr);
  return stdout;
}

test(
  "the unpacked tarball installs from its folder, though it has nothing to build with",
  async (t) => {
    const { sandbox } = await prepare(t);
    const env = npmEnvironment(sandbox, dirname(process.execPath));
    await succeed(sandbox, ["tar", "xzf", pack(sandbox)], { env });
    await succeed(sandbox, ["npm", "install", "--global", "./package"], { env });
    assert.match(await succeed(sandbox, ["br0agent", "--version"], { env }), /^\d+\.\d+\.\d+\n$/);
  },
  OPTIONS,
);

for (const node of NODES) {
  const version = execFileSync(join(node, "node"), ["--version"], { encoding: "utf8" }).trim();

  test(
    `on Node ${version}, the tarball installs globally as one small package, and works`,
    async (t) => {
      const { sandbox, model } = await prepare(t);
      const env = npmEnvironment(sandbox, node);
      await succeed(sandbox, ["npm", "install", "--global", pack(sandbox)], { env });
      const installed = join(env.npm_config_prefix, "lib", "node_modules", "br0agent");
      const asInstalled = sandbox.tree({ root: installed });
      t.note(`${bytesUnder(installed)} bytes`);
      assert.ok(bytesUnder(installed) < MAX_INSTALLED_BYTES);
      assert.ok(!("node_modules" in asInstalled));
      await assertServesAndWorks(sandbox, model, { env, command: ["br0agent"] });

      // The first of these writes the code cache, the second reads it, and the others find it damaged.
      const cache = join(sandbox.data, "cache", `main-prompt-${version}`);
      const cutShort = () => fs.truncateSync(cache, 5000);
      const zeroSome = () => fs.writeFileSync(cache, fs.readFileSync(cache).fill(0, 9000, 99_000));
      for (const damage of [() => {}, () => {}, cutShort, zeroSome]) {
        damage();
        model.script.push(say("Hello."));
        assert.equal(await succeed(sandbox, ["br0agent", "-p", "Hi"], { env }), "Hello.\n");
        assert.ok(fs.statSync(cache).size > 100_000);
      }
      assert.deepEqual(sandbox.tree({ root: installed }), asInstalled);
    },
    OPTIONS,
  );

  test(
    `on Node ${version}, npm install from a git URL gives the command and the library`,
    async (t) => {
      const { sandbox, model } = await prepare(t, { files: { "package.json": "{}" } });
      const env = npmEnvironment(sandbox, node);
      await succeed(sandbox, ["npm", "install", GIT_URL], { env });
      const command = [sandbox.path("node_modules/.bin/br0agent")];
      await assertServesAndWorks(sandbox, model, { env, command });
      const program = `import { createAgent } from "br0agent";
        import { MODE } from "br0agent/common.js";
        import { SHIPPED_MODELS } from "br0agent/models.js";
        console.log(typeof createAgent, MODE.work, typeof SHIPPED_MODELS);`;
      const printed = await succeed(sandbox, ["node", "--input-type=module", "-e", program], {
        env,
      });
      assert.equal(printed, "function work object\n");
    },
    OPTIONS,
  );

  test(
    `on Node ${version}, npx runs it from a git URL`,
    async (t) => {
      const { sandbox, model } = await prepare(t);
      const env = npmEnvironment(sandbox, node);
      await assertServesAndWorks(sandbox, model, { env, command: ["npx", "--yes", GIT_URL] });
    },
    OPTIONS,
  );
}
