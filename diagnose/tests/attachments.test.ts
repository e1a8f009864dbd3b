import assert from "node:assert/strict";
import * as fs from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { assertEachExtendsTheLast, assertRefused } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { lastPrompt, PNG } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { POSIX_ONLY, test, until } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";
import { shell } from "../model/replies.ts";

const headersFor = (id, name) => ({
  "content-type": "application/octet-stream",
  "x-session-id": id,
  "x-filename": encodeURIComponent(name),
});
const attach = ({ app, session }, name, bytes, headers = {}) =>
  app.call("POST", "/api/attachment", Buffer.from(bytes), {
    ...headersFor(session.id, name),
    ...headers,
  });
const uploadsIn = (sandbox) =>
  fs.readdirSync(sandbox.path(".br0agent/uploads")).filter((name) => name !== ".gitignore");

test("attachments are numbered by kind, outlive a restart, and stay out of git", async (t) => {
  const started = await startSession(t);
  const { app, sandbox, session } = started;
  sandbox.git("init", "-q");
  const first = (await attach(started, "shot.png", PNG)).body;
  await app.restart();
  const rest = await Promise.all([
    attach(started, "shot.png", PNG),
    attach(started, "fake.png", "text"),
  ]);
  assert.deepEqual([first.id, ...rest.map(({ body }) => body.id)], ["img1", "img2", "file1"]);
  assert.deepEqual([sandbox.bytes(first.path), uploadsIn(sandbox).length], [PNG, 3]);
  assert.equal(sandbox.git("status", "--porcelain"), "");
  assert.equal(
    (await session.attempt("GET", "/attachments/img1")).headers["content-type"],
    "image/png",
  );
  assertRefused(await session.attempt("GET", "/attachments/file1"), 404, "not_found");
});

test("any name stays inside the uploads folder", async (t) => {
  const started = await startSession(t);
  const names = [
    "../../up.txt",
    "..\\..\\up.txt",
    "/etc/x",
    "..",
    ".gitignore",
    "nul",
    "a\0b\n.txt",
    "报告 1.txt",
    `${"é".repeat(900)}.md`,
    "a.txt:stream",
  ];
  for (const name of names) {
    const { path } = (await attach(started, name, name)).body;
    assert.match(path, /^\.br0agent\/uploads\/\w{6}-[\p{L}\p{N}._-]{1,52}$/u);
    assert.equal(started.sandbox.read(path), name);
  }
  assert.deepEqual(fs.readdirSync(started.sandbox.project), [".br0agent"]);
});

test("programs, oversized files and bad requests are refused, and leave nothing", async (t) => {
  const started = await startSession(t, { config: { upload: { maxBytes: 1000 } } });
  const large = Buffer.alloc(200_000, "x");
  const cases = [
    ["setup.EXE. ", "text", {}, 415, "unsupported_media_type"],
    ["notes.txt", "\x7fELF", {}, 415, "unsupported_media_type"],
    ["photo.png", "MZ\0\0", {}, 415, "unsupported_media_type"],
    ["large", large, {}, 413, "too_large"],
    ["large", large, { "transfer-encoding": "chunked" }, 413, "too_large"],
    ["a", "", { "content-type": "text/plain" }, 415, "unsupported_media_type"],
    ["a", "", { "x-filename": "%E0%A4" }, 400, "bad_request"],
    ["a", "", { "x-session-id": "none" }, 404, "not_found"],
    ["a", "", { origin: "null" }, 403, "forbidden"],
  ] as const;
  for (const [name, bytes, headers, status, code] of cases) {
    assertRefused(await attach(started, name, bytes, headers), status, code);
  }
  assert.deepEqual(uploadsIn(started.sandbox), []);
  assert.equal((await attach(started, "MZ.txt", "MZ is text here")).body.id, "file1");
});

test("an upload that breaks off leaves nothing", async (t) => {
  const { app, sandbox, session } = await startSession(t);
  const headers = { ...headersFor(session.id, "half.txt"), "content-length": "100000" };
  const outgoing = request(`${app.server.url}/api/attachment`, { method: "POST", headers }).on(
    "error",
    () => {},
  );
  outgoing.write("the first part");
  await until(() => sandbox.has(".br0agent/uploads") && uploadsIn(sandbox).length === 1);
  outgoing.destroy();
  await until(() => uploadsIn(sandbox).length === 0);
  assert.deepEqual(await session.records(), []);
});

test(
  "an upload follows no link out of the project",
  async (t) => {
    const started = await startSession(t);
    const outside = join(started.sandbox.root, "outside");
    fs.mkdirSync(outside);
    fs.symlinkSync(outside, started.sandbox.path(".br0agent"));
    assertRefused(await attach(started, "a.txt", ""), 409, "file_error", /link/);
    assert.deepEqual(fs.readdirSync(outside), []);
  },
  POSIX_ONLY,
);

test("a vision profile gets an image in its own turn, and only its path later", async (t) => {
  const started = await startSession(t, { profile: { vision: true } });
  const { app, session } = started;
  const { path } = (await attach(started, "shot.png", PNG)).body;
  const { events } = await session.turn("What is in @img1?", [shell("echo")]);
  const imagesSent = () => app.model.requests.at(-1)!.text.split(PNG.toString("base64")).length - 1;
  assertEachExtendsTheLast(app.model.requests);
  assert.deepEqual([imagesSent(), ofType(events, "notice"), events[0].images], [1, [], undefined]);
  await app.restart();
  await session.turn("And now?");
  assert.deepEqual([imagesSent(), app.model.requests.at(-1)!.text.includes(path)], [0, true]);
  await session.turn("Look again", [{ name: "read_file", args: { path } }]);
  assert.equal(imagesSent(), 1);
});

test("another profile gets the image's path, and the user a notice", async (t) => {
  const started = await startSession(t);
  const { path } = (await attach(started, "shot.png", PNG)).body;
  const { events, seq } = await started.session.turn("See @img1");
  assert.equal(lastPrompt(started.app), `See @img1\n\n[@img1 is the image ${path}]`);
  assert.match(ofType(events, "notice")[0].text, /cannot see images/);
  await started.session.turn("Never mind", [], { editSeq: seq });
  assert.deepEqual(ofType(await started.session.records(), "notice"), []);
});

test("a mention inlines a file, up to a cap, and names a binary one", async (t) => {
  const files = {
    "a b.txt": "spaced",
    "src/a.js": "key = sk-test-0123456789\n",
    "logo.bin": "\0\0",
    long: "é line\n".repeat(20_000),
    ".env": "SECRET",
  };
  const config = { permissions: { read_file: { ".env": "deny" } } };
  const { app, sandbox, session } = await startSession(t, {
    files,
    config,
    profile: { apiKey: "sk-test-0123456789" },
  });
  writeFiles(sandbox.root, { outside: "SECRET" });
  const message =
    'See @src/a.js, @"a b.txt" (@logo.bin) @long @.env @../outside @nobody me@src/a.js @src/a.js';
  const { events } = await session.turn(message);
  const sent = lastPrompt(app);
  assert.ok(
    sent.startsWith(
      `${message}\n\n[The file src/a.js holds:]\nkey = [redacted-key]\n[End of file]\n\n[The file a b.txt holds:]\nspaced`,
    ),
  );
  assert.match(
    sent,
    /logo\.bin is binary \(2 bytes\)[^]*\né line\n\[Cut short; it has 160\.0 KB[^\n]*$/,
  );
  assert.deepEqual(
    [sent.length < 51_000, sent.includes("SECRET"), events[0].text],
    [true, false, message],
  );
  assert.match(ofType(events, "notice")[0].text, /@\.env was left out/);
  sandbox.write({ "src/a.js": "changed" });
  await app.restart();
  await session.turn("Next");
  assertEachExtendsTheLast(app.model.requests);
});

test("an imported attachment cannot name a file outside the uploads", async (t) => {
  const started = await startSession(t, { files: { "private.png": PNG } });
  const { app, session } = started;
  await attach(started, "shot.png", PNG);
  const archive = await session.get("/export");
  archive.sessions[0].id = "travelled";
  archive.sessions[0].records[1].path = "private.png";
  await app.ok("POST", "/api/sessions/import", archive);
  const travelled = sessionOf(app, "travelled");
  assertRefused(await attach({ app, session: travelled }, "a", ""), 403, "forbidden");
  await travelled.attempt("PATCH", "", { confirmFolders: true });
  assertRefused(await travelled.attempt("GET", "/attachments/img1"), 404, "not_found");
});

test("images beyond a prompt's budget go by path only", async (t) => {
  const started = await startSession(t, { profile: { vision: true } });
  const sizes = [5.1e6, 4.9e6, 4.9e6, 4.9e6, 4.9e6, 4.9e6];
  for (const size of sizes) await attach(started, "shot.png", Buffer.concat([PNG], size));
  const { events } = await started.session.turn("@img1 @img2 @img3 @img4 @img5 @img6");
  assert.deepEqual(
    ofType(events, "notice").map(({ text }) => /@img\d/.exec(text)![0]),
    ["@img1", "@img6"],
  );
  assert.equal(lastPrompt(started.app).length, 1 + 4);
});

test(
  "an upload during a command is not the command's, but its removal by one is undone",
  async (t) => {
    const started = await startSession(t);
    const { sandbox, session } = started;
    const waiting = session.turn("Wait", [
      shell("touch ../begun; until test -e ../go; do sleep 0.02; done; touch made"),
    ]);
    await until(() => sandbox.has("../begun"));
    const { path } = (await attach(started, "notes.txt", "mine")).body;
    fs.writeFileSync(sandbox.path("../go"), "");
    await waiting;
    await session.post("/snapshots/1/restore");
    assert.deepEqual([sandbox.has("made"), sandbox.has(path)], [false, true]);

    await session.turn("Clean", [shell("rm -r .br0agent")]);
    await session.post("/snapshots/2/restore");
    assert.equal(sandbox.read(path), "mine");
  },
  POSIX_ONLY,
);
