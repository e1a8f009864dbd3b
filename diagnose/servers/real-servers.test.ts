// The real language servers, from PATH.
import assert from "node:assert/strict";
import { join } from "node:path";
import { findProgram } from "../../src/platform/paths.ts";
import { findings, lsp, startChecked } from "../harness/language-servers.ts";
import type { Files } from "../harness/sandbox.ts";
import { needs, ROOT, test } from "../harness/test.ts";
import { edit, write } from "../model/replies.ts";

interface Project {
  files: Files;
  /** It declares `twice` on this line, and `user` calls that from `main`, and has an old problem. */
  library: [string, number];
  user: [string, number];
  /** Edits of the library: one that breaks it, and one that breaks only the user. */
  typeError: [string, string, RegExp];
  newSignature: [string, string];
}

const TYPESCRIPT: Project = {
  files: {
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
    "lib.ts": "export function twice(n: number): number {\n  return n * 2;\n}\n",
    "main.ts":
      '\ufeffimport { twice } from "./lib";\r\nexport const old: string = 1;\r\n' +
      'export function main() {\r\n  return ["😀", twice(2)];\r\n}\r\n',
  },
  library: ["lib.ts", 1],
  user: ["main.ts", 4],
  typeError: ["n * 2", '"two"', /^lib.ts:2:3 error: Type 'string' is not assignable to .*'number'/],
  newSignature: ["n: number", "n: number, m: number"],
};

const PYTHON: Project = {
  files: {
    "lib.py": "def twice(n: int) -> int:\n    return n * 2\n",
    "main.py":
      "\ufefffrom lib import twice\r\nold: str = 1\r\n" +
      'def main():\r\n    return ["😀", twice(2)]\r\n',
  },
  library: ["lib.py", 1],
  user: ["main.py", 4],
  typeError: ["n * 2", '"two"', /^lib.py:2:12 error: .* is not assignable to return type "int"/],
  newSignature: ["n: int", "n: int, m: int"],
};

const GO: Project = {
  files: {
    "go.mod": "module example.test/m\n\ngo 1.21\n",
    "lib.go": "package main\n\nfunc twice(n int) int {\n\treturn n * 2\n}\n",
    "main.go":
      'package main\r\n\r\nimport "fmt"\r\n\r\nfunc main() {\r\n' +
      '\tfmt.Println("😀", twice(2))\r\n\tfmt.Printf("%d", "old")\r\n}\r\n',
  },
  library: ["lib.go", 3],
  user: ["main.go", 6],
  typeError: ["n * 2", '"two"', /^lib.go:4:9 error: cannot use "two"/],
  newSignature: ["n int", "n int, m int"],
};

const NATIVE_TSC = join(ROOT, "node_modules", ".bin", "tsc");
const SERVERS: [string, string[], Project][] = [
  ["tsc", [NATIVE_TSC, process.execPath], TYPESCRIPT],
  ["typescript-language-server", ["typescript-language-server", process.execPath], TYPESCRIPT],
  ["pyright", ["pyright-langserver", process.execPath], PYTHON],
  ["gopls", ["gopls", "go"], GO],
];

const installed = (programs: string[]) =>
  needs(
    programs.every((program) => program.includes("/") || findProgram(program)),
    programs[0]!,
  );

/** The first start on a busy machine may outlast a check, and a query waits longer. */
async function startWarm(t, programs: string[], files: Files, first: string) {
  const started = await startChecked(t, programs, { files });
  const { ok, output } = await started.run(lsp("diagnostics", first));
  assert.ok(ok, output);
  return started;
}

for (const [name, programs, project] of SERVERS) {
  const { files, typeError, newSignature } = project;
  const [library, declaredAt] = project.library;
  const [user, usedAt] = project.user;

  test(
    `${name}: a type error comes back in the result of the edit that made it`,
    async (t) => {
      const { run } = await startChecked(t, programs, { files });
      const [right, wrong, problem] = typeError;
      const broken = await run(edit(library, right, wrong));
      assert.equal(findings(broken).length, 2, broken.output);
      assert.match(findings(broken)[1]!, problem);
      const mended = await run(edit(library, wrong, right));
      assert.deepEqual(findings(mended), []);
      t.note(`first check ${broken.durationMs} ms, later check ${mended.durationMs} ms`);

      assert.match((await run(lsp("diagnostics", user))).output, /^main\.\w+:\d+:\d+ \w+: /);
      assert.deepEqual(findings(await run(edit(user, "twice(2)", "twice(3)"))), []);
      const elsewhere = await run(edit(library, ...newSignature));
      const places = elsewhere.details.problems.map(({ path, line }) => [path, line]);
      assert.deepEqual(places, [[user, usedAt]], elsewhere.output);
    },
    installed(programs),
  );

  test(
    `${name}: a rename across files keeps their bytes, and is undone by rewinding`,
    async (t) => {
      const { sandbox, session } = await startWarm(t, programs, files, library);
      const late = user.replace("main", "late");
      const lateText = String(files[user]).replace(/(func|function|def) main/, "$1 late");
      sandbox.write({ [late]: lateText });
      const before = sandbox.tree();
      const rename = lsp("rename", library, {
        line: declaredAt,
        symbol: "twice",
        new_name: "dual",
      });
      const { seq, results } = await session.turn("Rename", [rename]);
      assert.equal(results[0].output, `Edited ${late}.\nEdited ${library}.\nEdited ${user}.`);
      for (const [file, text] of Object.entries({ ...files, [late]: lateText })) {
        assert.equal(sandbox.read(file), String(text).replaceAll("twice", "dual"));
      }
      await session.turn("Leave it", [], { editSeq: seq });
      assert.deepEqual(sandbox.tree(), before);
      const again = await session.turn("Look", [lsp("references", user, { symbol: "twice" })]);
      assert.match(again.results[0].output, new RegExp(`^${library}:${declaredAt}: .*twice`, "m"));
    },
    installed(programs),
  );

  test(
    `${name}: the queries`,
    async (t) => {
      const { run } = await startWarm(t, programs, files, user);
      const ask = async (...call: Parameters<typeof lsp>) => (await run(lsp(...call))).output;
      const use = { line: usedAt, symbol: "twice" };
      const declared = `^${library}:${declaredAt}: `;
      assert.match(await ask("definition", user, use), new RegExp(`${declared}.*twice\\(n`));
      assert.match(await ask("references", user, use), new RegExp(`^${user}:${usedAt}: .*😀`, "m"));
      assert.match(await ask("hover", user, use), /twice\(n:? (number|int)\)/);
      assert.equal(await ask("symbols", library), `${declaredAt}: function twice`);
      const isDeclaration = new RegExp(`${declared}function twice`, "m");
      assert.match(await ask("symbols", user, { query: "twice" }), isDeclaration);
      assert.match(await ask("callees", user, { line: usedAt - 1, symbol: "main" }), isDeclaration);
      const callers = await ask("callers", library, { line: declaredAt, symbol: "twice" });
      assert.equal(callers, `${user}:${usedAt}: function main`);
    },
    installed(programs),
  );
}

for (const [name, programs] of SERVERS.slice(0, 2)) {
  test(
    `${name}: implementations, a quick fix and formatting`,
    async (t) => {
      const files = {
        ...TYPESCRIPT.files,
        "shape.ts": "export interface Shape {}\nexport class Square implements Shape {}\n",
      };
      const { run, sandbox } = await startWarm(t, programs, files, "shape.ts");
      const found = await run(lsp("implementations", "shape.ts", { symbol: "Shape" }));
      assert.match(found.output, /^shape.ts:2: export class Square/m);
      const made = await run(write("new.ts", "export const   four=twice(2);\n"));
      assert.match(made.output, /new.ts:1:21 error: Cannot find name 'twice'/);
      const action = 'Add import from "./lib"';
      const offers = (await run(lsp("actions", "new.ts", { line: 1 }))).output;
      assert.ok(offers.split("\n").includes(action), offers);
      const fixed = await run(lsp("apply_action", "new.ts", { line: 1, action }));
      assert.equal(fixed.output, "Edited new.ts.");
      await run(lsp("format", "new.ts"));
      const tidy = 'import { twice } from "./lib";\n\nexport const four = twice(2);\n';
      assert.equal(sandbox.read("new.ts"), tidy);
    },
    installed(programs),
  );
}

test(
  "typescript-language-server does not load the TypeScript of a project that is not trusted",
  async (t) => {
    const files = {
      ...TYPESCRIPT.files,
      "node_modules/typescript/package.json": '{"name": "typescript", "version": "5.9.0"}',
      "node_modules/typescript/lib/tsserver.js":
        'require("fs").writeFileSync(`${__dirname}/ran`, "")',
    };
    const { run, sandbox } = await startWarm(t, SERVERS[1]![1], files, "lib.ts");
    assert.match((await run(edit("lib.ts", "n * 2", '"two"'))).output, /not assignable/);
    assert.equal(sandbox.has("node_modules/typescript/lib/ran"), false);
  },
  installed(SERVERS[1]![1]),
);

test(
  "gopls: a refactoring and formatting",
  async (t) => {
    const { run, sandbox } = await startWarm(t, ["gopls", "go"], GO.files, "lib.go");
    const selection = { line: 4, symbol: "n * 2", action: "Extract variable" };
    assert.equal((await run(lsp("apply_action", "lib.go", selection))).output, "Edited lib.go.");
    assert.match(sandbox.read("lib.go"), /(\w+) := n \* 2\n\treturn \1\n/);
    sandbox.write({ "lib.go": String(GO.files["lib.go"]).replace("\treturn", "return  ") });
    await run(lsp("format", "lib.go"));
    assert.equal(sandbox.read("lib.go"), GO.files["lib.go"]);
  },
  installed(["gopls", "go"]),
);

test(
  "clangd: pushed diagnostics, and a refactoring that is a command",
  async (t) => {
    const files = { "a.c": "int old = missing;\nint twice(int n) {\n  return n * 2 + 1;\n}\n" };
    const { run, sandbox } = await startChecked(t, ["clangd"], { files });
    const broken = await run(edit("a.c", "n * 2", "m * 2"));
    assert.deepEqual(findings(broken), [
      "New problems:",
      "a.c:3:10 error: Use of undeclared identifier 'm'",
    ]);
    const mended = await run(edit("a.c", "m * 2", "n * 2"));
    assert.deepEqual(findings(mended), []);
    t.note(`first check ${broken.durationMs} ms, later check ${mended.durationMs} ms`);
    sandbox.write({ "b.cpp": "int twice(int n) {\n  return n * 2 + 1;\n}\n" });
    const selection = { line: 2, symbol: "n * 2", action: "to variable" };
    assert.equal((await run(lsp("apply_action", "b.cpp", selection))).output, "Edited b.cpp.");
    assert.match(sandbox.read("b.cpp"), /auto (\w+) = n \* 2;\s+return \1 \+ 1;/);
  },
  installed(["clangd"]),
);

test(
  "gofmt checks the syntax where there is no gopls",
  async (t) => {
    const { run } = await startChecked(t, ["gofmt"], { files: GO.files });
    assert.deepEqual(findings(await run(edit("lib.go", "n * 2", "n*3"))), []);
    assert.match((await run(edit("lib.go", "n*3", "n*)"))).output, /lib.go:4:11 error: expected/);
  },
  installed(["gofmt"]),
);

test(
  "a rename does not guess which of two things on a line is meant",
  async (t) => {
    const text = "class Box:\n    def fill(self, size):\n        self.size = size + size\n";
    const { run, sandbox } = await startWarm(t, SERVERS[2]![1], { "box.py": text }, "box.py");
    const rename = (symbol: string, new_name: string) =>
      run(lsp("rename", "box.py", { line: 3, symbol, new_name }));
    assert.match((await rename("size", "count")).output, /^Nothing changed: .* several meanings/);
    assert.equal(sandbox.read("box.py"), text);
    await rename("= size", "count");
    await rename("count", "amount");
    await rename(".size", "total");
    assert.match(sandbox.read("box.py"), /\(self, amount\):\n +self.total = amount \+ amount\n/);
  },
  installed(SERVERS[2]![1]),
);
