import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { inflateSync } from "node:zlib";
import { usualChromePlaces } from "../../src/platform/chrome.ts";
import { assertAsked, assertFailed, assertRefused, startApp } from "../harness/app.ts";
import { NEEDS_BROWSER } from "../harness/browser.ts";
import { programsOnly } from "../harness/programs.ts";
import { freePort } from "../harness/sandbox.ts";
import { redirectTo, startSite } from "../harness/site.ts";
import { LINUX_ONLY, test, until } from "../harness/test.ts";
import { startSession, summary } from "../harness/undo.ts";
import { callTool, shell, write } from "../model/replies.ts";

const shoot = (url: string, rest = {}) => ({ name: "screenshot", args: { url, ...rest } });

/** A PNG's size and first pixel, which no filter changes. */
function lookAt(png: Buffer) {
  const data: Buffer[] = [];
  for (let at = 8; at < png.length; at += png.readUInt32BE(at) + 12) {
    const isData = png.toString("latin1", at + 4, at + 8) === "IDAT";
    if (isData) data.push(png.subarray(at + 8, at + 8 + png.readUInt32BE(at)));
  }
  const corner = inflateSync(Buffer.concat(data)).toString("hex", 1, 4);
  return { size: `${png.readUInt32BE(16)}x${png.readUInt32BE(20)}`, corner };
}

const savedBy = (app, { details }) =>
  app.sandbox.bytes(`.br0agent/screenshots/${details.screenshot}`);

test(
  "a dev server's page is saved, shown to the model, and comes with its console errors",
  async (t) => {
    const site = await startSite(t, {
      "/": `<title>Shop</title><img src="/lost.png"><script>alert("hi"); console.log("chatter");
        console.error("bad %s", 42, { a: 1 }); fetch("/colour").then((answer) => answer.text())
        .then((text) => (document.body.style.background = text)); missing()</script>`,
      "/colour": "#12ab34",
    });
    const app = await startApp(t, { profile: { vision: true } });
    app.sandbox.git("init", "-q");
    const sessionId = await app.newSession();
    const result = await app.tool("screenshot", { url: `localhost:${site.port}` }, { sessionId });
    const png = savedBy(app, result);
    assert.deepEqual(lookAt(png), { size: "1280x800", corner: "12ab34" });
    assert.ok(app.model.requests[1]!.text.includes(png.toString("base64")));
    assert.match(
      result.output,
      /^Saved \.br0agent\/screenshots\/\w+\.png \(1280x800\)\.\nTitle: Shop/,
    );
    for (const error of [
      /^- bad 42 \{a: 1\}$/m,
      /ReferenceError: missing is not/,
      /404.*lost\.png/,
    ]) {
      assert.match(result.output, error);
    }
    assert.doesNotMatch(result.output, /chatter|favicon/);
    assert.equal(app.sandbox.git("status", "--short"), "");
    assert.deepEqual(fs.readdirSync(app.sandbox.temporary), []);
    const route = `/api/sessions/${sessionId}/screenshots/`;
    const served = await app.call("GET", route + result.details.screenshot);
    assert.equal(served.headers["content-type"], "image/png");
    assertRefused(await app.call("GET", `${route}.gitignore`), 404, "not_found");
  },
  NEEDS_BROWSER,
);

test(
  "a project's page gets its own files, and no secret, no file outside and nothing of br0agent",
  async (t) => {
    const app = await startApp(t, {
      config: { permissions: { read_file: { "private/*": "deny" } } },
      files: {
        "style.css": "body { background: #fe0102; height: 2000px; margin: 0 }",
        ".env": "SECRET=1",
        "private/a.txt": "SECRET",
        "../outside.txt": "SECRET",
      },
    });
    fs.symlinkSync(join(app.sandbox.root, "outside.txt"), app.sandbox.path("link.txt"));
    const outside = pathToFileURL(join(app.sandbox.root, "outside.txt")).href;
    const tried = ["/.env", "/private/a.txt", "/link.txt", "/..%2foutside.txt", outside];
    app.sandbox.write({
      "my site/index.html": `<!doctype html><link rel=stylesheet href="/style.css">
        <img hidden src="${app.server.url}/icons/idle.svg"><script type=module src="/a.js"></script>`,
      "my site/a.js": `const texts = ${JSON.stringify(tried)}.map((url) =>
        fetch(url).then((answer) => answer.status, () => "blocked"));
        document.title = "é" + location.hash + " " + (await Promise.all(texts)).join();`,
    });
    const result = await app.tool("screenshot", {
      url: "my site#top",
      width: 400,
      full_page: true,
    });
    assert.match(result.output, /cannot see images.*\nTitle: é#top 403,403,403,403,blocked\n/);
    assert.match(result.output, /Refused: 127\.0\.0\.1:\d+ is br0agent's own address/);
    assert.deepEqual(lookAt(savedBy(app, result)), { size: "400x2000", corner: "fe0102" });

    const site = await startSite(t, { "/": redirectTo(app.server.url) });
    const refusals: [string, RegExp][] = [
      [app.server.url, /own address/],
      [site.url, /own address/],
      [outside, /outside the session's folders/],
      ["link.txt", /outside the session's folders/],
      ["private/a.txt", /Denied by the user's permission rules/],
      ["none.html", /does not exist/],
      ["chrome://version", /not an http or https address/],
      [`127.0.0.1:${await freePort()}`, /nothing answers there/],
    ];
    const [secret, ...results] = await app.runCalls([
      shoot(".env"),
      ...refusals.map(([url]) => shoot(url)),
    ]);
    assertAsked(secret, /may hold secrets/);
    for (const [index, [, pattern]] of refusals.entries()) assertFailed(results[index], pattern);
  },
  NEEDS_BROWSER,
);

test(
  "Stop ends the browser of a page that never answers",
  async (t) => {
    let isConnected = false;
    const site = await startSite(t, {
      "/"({ socket }) {
        isConnected = true;
        socket.on("close", () => (isConnected = false));
      },
    });
    const app = await startApp(t, { script: [callTool("screenshot", { url: site.url })] });
    const run = await app.begin();
    await until(() => isConnected);
    await app.cancel(run.sessionId);
    assert.equal((await run.finished()).reason, "cancelled");
    await until(() => !isConnected);
    assert.deepEqual(fs.readdirSync(app.sandbox.temporary), []);
  },
  NEEDS_BROWSER,
);

test(
  "with no browser, or a broken one, the result says so",
  async (t) => {
    const programs = programsOnly(t, []);
    const app = await startApp(t, { env: { PATH: programs }, files: { "a.html": "" } });
    assertFailed(await app.tool("screenshot", { url: "a.html" }), /none is installed/);
    fs.writeFileSync(join(programs, "chromium"), "#!/bin/sh\necho no libnss; exit 1", {
      mode: 0o755,
    });
    assertFailed(await app.tool("screenshot", { url: "a.html" }), /chromium ended: no libnss/);
    assert.deepEqual(usualChromePlaces("win32", { ProgramFiles: "C:\\P" }), [
      "C:\\P\\Google\\Chrome\\Application\\chrome.exe",
      "C:\\P\\Microsoft\\Edge\\Application\\msedge.exe",
    ]);
  },
  LINUX_ONLY,
);

test(
  "a screenshot is no part of a turn's changes, even while a job runs",
  async (t) => {
    const { sandbox, session } = await startSession(t, { files: { "a.html": "old" } });
    await session.turn("Serve", [{ name: "bg_start", args: { command: "sleep 600" } }]);
    await session.turn("Look", [write("a.html", "new"), shell("true"), shoot("a.html")]);
    const { files, uncertain } = (await session.turns()).at(-1);
    assert.deepEqual([summary(files), uncertain], [["a.html modified"], []]);
    await session.post("/snapshots/2/restore");
    assert.equal(sandbox.read("a.html"), "old");
  },
  LINUX_ONLY.skip ? LINUX_ONLY : NEEDS_BROWSER,
);
