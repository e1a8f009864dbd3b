import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { redactOutput } from "../../src/tools/redaction.ts";
import { assertAsked, assertFailed, startApp } from "../harness/app.ts";
import { POSIX_ONLY, test } from "../harness/test.ts";
import { say } from "../model/replies.ts";

const call = (name, args) => ({ name, args });
const read = (path) => call("read_file", { path });
const edit = (old_str, new_str) => call("str_replace", { path: ".env", old_str, new_str });
const FILES = {
  ".env": "PASSWORD=hunter2\nPORT=1\n",
  "deploy/id_ed25519": "PASSWORD hunter2",
  "deploy/site.PEM": "PASSWORD hunter2",
  ".env.example": "PASSWORD=yours\n",
};

test(
  "neither a secret nor a key reaches a request or an export without approval",
  async (t) => {
    const key = "dummy-key-0123456789";
    const app = await startApp(t, {
      files: FILES,
      env: { MY_KEY: key },
      profile: { apiKey: "$MY_KEY" },
    });
    symlinkSync(".env", join(app.sandbox.project, "plain.txt"));
    const sessionId = await app.newSession();
    const run = (calls) => app.runCalls(calls, { sessionId });
    const asking = await run([
      ...[".env", "plain.txt", "deploy/id_ed25519", "deploy/site.PEM"].map(read),
      call("grep", { pattern: "PASS", path: ".env" }),
      call("directory_operate", { op: "rename", path: ".env", to: "notes.txt" }),
    ]);
    for (const result of asking) assertAsked(result, /may hold secrets/);

    const [found, example, missed, edited, environment] = await run([
      call("grep", { pattern: "PASS" }),
      read(".env.example"),
      edit("PASSWORD=x\nPORT=1", ""),
      edit("PORT=1", "PORT=2"),
      call("run_command", { command: "env" }),
    ]);
    assert.match(found.output, /^\.env\.example:1:PASSWORD=yours\n\(Skipped 3 paths, secret/);
    assertFailed(missed, /not found/);
    assert.deepEqual([example.ok, edited.ok], [true, true]);
    assert.match(environment.output, /MY_KEY=\[redacted-key\]/);
    const archive = await app.ok("GET", `/api/sessions/${sessionId}/export`);
    const sent = JSON.stringify([archive, app.model.requests.map(({ body }) => body)]);
    assert.doesNotMatch(sent, new RegExp(`hunter2|${key}`));
  },
  POSIX_ONLY,
);

test("an approved read or search gives the secret file", async (t) => {
  const calls = [read(".env"), call("grep", { pattern: "PASS", path: ".env" })];
  const app = await startApp(t, { files: FILES, script: [{ calls }, say("Done.")] });
  const { results } = await (await app.begin()).finished("allow");
  assert.deepEqual(
    results.map(({ output }) => output.includes("hunter2")),
    [true, true],
  );
});

test("well-known tokens are redacted, their look-alikes are not, and no edit stores the mark", async (t) => {
  const body = "aB3".repeat(12);
  const starts = [
    "sk-ant-api03-",
    "sk-proj-",
    "sk_live_",
    "ghp_",
    "npm_",
    "hf_",
    "glpat-",
    "xoxb-",
  ];
  const tokens = [
    ...starts.map((start) => start + body),
    `AKIA${"Q7".repeat(8)}`,
    `AIza${body.slice(1)}`,
  ];
  const alike = [
    "sk-fading-circle-with-a-long-class-name-here",
    `task-${body}`,
    "npm_config_cache",
    "ASIAN",
  ];
  const text = [...tokens, ...alike].join("\n");
  const app = await startApp(t, { files: { "a.txt": text } });
  const [shown, rewritten] = await app.runCalls([
    read("a.txt"),
    call("write_file", { path: "a.txt", content: "[redacted-key]" }),
  ]);
  assert.deepEqual(shown.output.replace(/^\d+\|/gm, "").split("\n"), [
    ...tokens.map(() => "[redacted-key]"),
    ...alike,
  ]);
  assertFailed(rewritten, /never written/);
  assert.equal(app.sandbox.read("a.txt"), text);
});

const PEM = generateKeyPairSync("rsa", { modulusLength: 1024 })
  .privateKey.export({ type: "pkcs1", format: "pem" })
  .toString();
const PEM_BODY = PEM.trim().split("\n").slice(1, -1);

function assertKeyless(text: string) {
  for (const line of PEM_BODY) assert.ok(!text.includes(line.slice(-12)), text);
}

test("an SSH key with a suffix is a secret file, and its public half is not", async (t) => {
  const files = {
    id_ed25519_work: "a",
    "id_rsa.old": "a",
    "id_ed25519_work.pub": "a",
    "id_rsa.go": "a",
  };
  const app = await startApp(t, { files });
  const [work, old, ...open] = await app.runCalls(Object.keys(files).map(read));
  for (const result of [work, old]) assertAsked(result, /may hold secrets/);
  assert.deepEqual(
    open.map(({ output }) => output),
    ["1|a", "1|a"],
  );
});

test(
  "a private key under any name is redacted line for line, also from a page or a match within it",
  async (t) => {
    const app = await startApp(t, { files: { deploy_key: `${PEM}after\n` } });
    const results = await app.runCalls([
      read("deploy_key"),
      call("read_file", { path: "deploy_key", offset: 3, limit: 2 }),
      call("grep", { pattern: "^[^-]", path: "deploy_key" }),
      call("str_replace", { path: "deploy_key", old_str: `${PEM_BODY[3]} x`, new_str: "" }),
      ...["cat", "cat -n", "grep -Hn .", "grep -H .", "xargs echo <"].map((program) =>
        call("run_command", { command: `${program} deploy_key` }),
      ),
    ]);
    for (const { output } of results) assertKeyless(output);
    assert.match(results[0].output, new RegExp(`KEY-----\\n${PEM_BODY.length + 3}\\|after$`));
    assert.match(results[1].output, /^3\|\[redacted-key\]\n4\|\[redacted-key\]\n\(Lines 3-4 /);
    assert.match(results[2].output, /^deploy_key:2:\[redacted-key\]\n/);
  },
  POSIX_ONLY,
);

test("a private key is known however it is quoted, and code that names its header is left alone", () => {
  const lines = PEM.trim().split("\n");
  const [begin, end] = [lines[0], lines.at(-1)];
  const encrypted = [
    begin,
    "Proc-Type: 4,ENCRYPTED",
    "DEK-Info: AES-128-CBC,0A1B",
    "",
    ...PEM_BODY,
  ];
  for (const text of [
    JSON.stringify({ private_key: PEM }),
    JSON.stringify(JSON.stringify(PEM.replaceAll("\n", "\r\n"))),
    PEM.replaceAll("\n", "\r\n"),
    lines.map((line) => `  "${line}\\n" +`).join("\n"),
    lines.map((line) => `+    ${line}`).join("\n"),
    lines.map((line) => `    b"${line}\\n"`).join("\n"),
    lines.map((line) => `text.append("${line}\\n").flush();`).join("\n"),
    `<key>${lines.join("&#10;")}</key>`,
    encrypted.map((line, index) => `${index + 1}|${line}`).join("\n"),
  ]) {
    const safe = redactOutput(text, []);
    assertKeyless(safe);
    assert.equal(safe.split("\n").length, text.split("\n").length);
    assert.equal(redactOutput(safe, []), safe);
  }
  for (const code of [
    `const pem = [\n  "${begin}",\n  body,\n  "${end}",\n];`,
    `if (text.startsWith("${begin}")) {\n  return parse(text);\n}\n${"a1".repeat(20)}`,
    `${begin}\n...\n${end}\n${"a1".repeat(20)}`,
    `# Paste the key, starting with ${begin}\nKEY=`,
    `pattern: "${begin}"\nrev: ${"a1".repeat(32)}\nenabled: true`,
    `See ${begin}\nsrc/main/java/com/example/security/crypto/keys/PemReaderFactory\n## Usage`,
    `${begin}\n${":".repeat(300)}a b\n`.repeat(20),
    `${begin}\n`.repeat(50_000) + "a+".repeat(500_000) + "!a",
  ]) {
    assert.ok(redactOutput(code, []) === code, code.slice(0, 200));
  }
});

test("a file that spells out the mark does not lose a key to it", async (t) => {
  const text = `expect("[redacted-key]");\n${PEM}`;
  const app = await startApp(t, { files: { "t.js": text } });
  const [, rewritten, edited] = await app.runCalls([
    read("t.js"),
    call("write_file", { path: "t.js", content: redactOutput(text, []) }),
    call("str_replace", {
      path: "t.js",
      old_str: 'expect("[redacted-key]")',
      new_str: 'want("[redacted-key]")',
    }),
  ]);
  assertFailed(rewritten, /never written/);
  assert.deepEqual([edited.ok, app.sandbox.read("t.js")], [true, text.replace("expect", "want")]);
});
