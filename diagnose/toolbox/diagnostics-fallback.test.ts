// Syntax checks and the user's check commands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { findProgram } from "../../src/platform/paths.ts";
import { findings, startChecked } from "../harness/language-servers.ts";
import { needs, test } from "../harness/test.ts";
import { edit, write } from "../model/replies.ts";

const places = (result) => (result.details?.problems ?? []).map(({ line }) => line);

async function assertLines(app, cases: [string, string, number[]][]) {
  const results = await app.runCalls(cases.map(([name, text]) => write(name, text)));
  for (const [index, [name, , lines]] of cases.entries()) {
    assert.deepEqual([results[index].ok, places(results[index])], [true, lines], name);
  }
}

test("JSON and JavaScript are parsed, and never run", async (t) => {
  const files = { "broken.json": "{", "commented.json": "// why\n{}" };
  const { app, sandbox } = await startChecked(t, [], { files });
  await assertLines(app, [
    ["good.json", '{"a": "// ,]"}', []],
    ["bad.json", '{\n"a": 1\n"b": 2}', [3]],
    ["comma.json", '{"a": "//",\n"b": [1,]}', [2]],
    ["tsconfig.app.json", '{// why\n"a": 1,}', []],
    ["commented.json", '// why\n{"a": 1}', []],
    ["broken.json", "{{", []],
    ["script.js", '#!/usr/bin/env node\nrequire("fs").writeFileSync("ran", "");', []],
    ["bad.cjs", "let a;\nlet a;", [2]],
    ["module.js", 'import fs from "fs";\nfs.writeFileSync("ran", await "");', []],
    ["bad.mjs", 'import fs from "fs";\n\nexport const = 1;', [3]],
    ["view.js", "export const view = <b />;", []],
  ]);
  assert.equal(sandbox.has("ran"), false);
});

test(
  "Python and shell scripts are parsed, with nothing loaded from the project",
  async (t) => {
    // Past a version manager's shim, which needs a full PATH.
    const python = execFileSync("python3", ["-c", "import sys; print(sys.executable)"]);
    const trap = 'open("ran", "w")';
    const files = { "sitecustomize.py": trap, "old.py": "def (" };
    const { app, sandbox } = await startChecked(t, [String(python).trim(), "bash"], { files });
    await assertLines(app, [
      ["good.py", `${trap}\nname = "é"`, []],
      ["bad.py", "a = 1\ndef f(:\n", [2]],
      ["old.py", "def ((", []],
      ["good.sh", "echo > ran\nls !(a)", []],
      ["bad.sh", "echo\nif true; fi\n", [2]],
      ["other.sh", "#!/bin/zsh\nfor a (b) echo", []],
    ]);
    assert.equal(sandbox.has("ran"), false);
  },
  needs(findProgram("python3") && findProgram("bash"), "python3 or bash"),
);

test("a check command gets the path as one argument, and what it writes is undone", async (t) => {
  const script = `
    const file = process.argv[1];
    fs.writeFileSync("checked", file);
    if (fs.readFileSync(file, "utf8") === "bad") {
      for (let line = 1; line <= 40; line++) console.error(file + ": fault " + line);
      process.exitCode = 1;
    }`;
  const checks = {
    "src/*.{one,two}": [process.execPath, "-e", script, "{file}"],
    ".own": ["./check"],
  };
  const setup = { config: { checks }, files: { check: "" } };
  const { session, sandbox } = await startChecked(t, [], setup);
  const name = "src/a $(b); c.two";
  const calls = [write(name, "good"), edit(name, "good", "bad"), write("a.one", "bad")];
  const { seq, results } = await session.turn("Write", [...calls, write("a.own", "")]);
  const [good, bad, uncovered, own] = results.map(findings);
  assert.deepEqual([good, uncovered, sandbox.read("checked")], [[], [], sandbox.path(name)]);
  assert.deepEqual([bad.length, bad[1], bad[13]], [14, `${name}: fault 1`, "and 28 more"]);
  assert.deepEqual(own, ["The check ./check is missing, or needs the folder to be trusted."]);
  await session.turn("Leave it", [], { editSeq: seq });
  assert.deepEqual(Object.keys(sandbox.tree()), ["check"]);
});

test("a new file is checked though the same patch deletes one of another kind", async (t) => {
  const { run } = await startChecked(t, []);
  await run(write("old.js", "let a;\n"));
  const patch =
    "*** Begin Patch\n*** Delete File: old.js\n*** Add File: new.json\n+{,\n*** End Patch";
  assert.deepEqual(places(await run({ name: "apply_patch", args: { patch } })), [1]);
});
