// The batch files and a task under Wine. WINDOWS_NODE names a folder with a node.exe in it.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { prepare } from "../harness/app.ts";
import { call } from "../harness/client.ts";
import { assertFinishesTask, assertServesPage, whenServing } from "../harness/installed.ts";
import { freePort } from "../harness/sandbox.ts";
import { ROOT, test } from "../harness/test.ts";

const { WINDOWS_NODE } = process.env;
const onDriveZ = (path: string) => `Z:${path.replaceAll("/", "\\")}`;

test(
  "under Wine, start.bat serves, a task runs a command, and stop.bat stops it",
  async (t) => {
    const port = await freePort();
    const { sandbox, model } = await prepare(t, { config: { port } });
    const env = {
      WINEPREFIX: join(sandbox.root, "wine"),
      WINEDLLOVERRIDES: "mscoree,mshtml=",
      WINEDEBUG: "-all",
      WINEPATH: onDriveZ(WINDOWS_NODE!),
      BR0AGENT_HOME: onDriveZ(sandbox.data),
    };
    const log = join(sandbox.root, "log");
    // Node under Wine cannot write to a Unix pipe.
    const launch = (script: string) =>
      sandbox.launch([], {
        command: ["sh", "-c", `(${script}) </dev/null >>"$0" 2>&1`, log],
        env: { ...env, ROOT },
        cwd: sandbox.root,
      });
    async function succeed(script: string) {
      assert.equal((await launch(script).ended).code, 0, fs.readFileSync(log, "utf8"));
    }
    t.defer(() => launch("wineserver -k; wineserver -w").ended);
    await succeed('npm pack --offline "$ROOT" && tar xzf br0agent-*.tgz');
    await succeed("wineboot -i && wine winecfg -v win10");

    const url = `http://127.0.0.1:${port}`;
    const server = launch(String.raw`wine cmd /c '.\package\start.bat --no-open'`);
    await whenServing(url, server).catch(() => assert.fail(fs.readFileSync(log, "utf8")));
    await assertServesPage(url);
    await assertFinishesTask(url, sandbox, model, onDriveZ(sandbox.project));
    assert.match(model.requests[0]!.text, /System: Windows; commands run in cmd/);
    await succeed(String.raw`wine cmd /c '.\package\stop.bat'`);
    assert.equal((await server.ended).code, 0);
    await assert.rejects(call(`${url}/api/health`, "GET"), { code: "ECONNREFUSED" });
  },
  { skip: !WINDOWS_NODE && "WINDOWS_NODE is not set", timeout: 600_000 },
);
