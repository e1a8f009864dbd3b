import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { kindOfAddress } from "../../src/platform/address-kinds.ts";
import { download } from "../../src/tools/web/download.ts";
import { assertAsked, assertFailed, startApp, type Setup } from "../harness/app.ts";
import { freePort } from "../harness/sandbox.ts";
import { redirectTo, serving, startSite } from "../harness/site.ts";
import { LINUX_ONLY, ROOT, test, until } from "../harness/test.ts";
import { callTool, say } from "../model/replies.ts";

const fetching = (url: string, rest = {}) => ({ name: "webfetch", args: { url, ...rest } });
const startOpen = (t, setup: Setup = {}) =>
  startApp(t, { ...setup, config: { tools: { allowPrivateFetch: true }, ...setup.config } });

test("a page comes back as Markdown, in Plan mode too, and other text as it is", async (t) => {
  const site = await startSite(t, {
    "/docs/a": "<title>Guide</title><nav>Menu</nav><p>See <a href=b>this</a><script>x()</script>",
    "/old": redirectTo("docs/a"),
    "/data": serving("application/json", gzipSync('{"a": "<b>"}'), { "content-encoding": "gzip" }),
    "/app": "<title>App</title><noscript>Turn scripts on</noscript><div id=root></div>",
  });
  const app = await startOpen(t);
  const paths = ["/docs/a", "/old", "/data", "/app", "/none"];
  const calls = paths.map((path) => fetching(site.url.replace("http://", "") + path));
  const [page, moved, data, empty, missing] = await app.runCalls(calls, { mode: "plan" });
  assert.equal(page.output, `# Guide\n\nSee [this](${site.url}/docs/b)`);
  assert.equal(moved.output, `(From ${site.url}/docs/a)\n${page.output}`);
  assert.equal(data.output, '{"a": "<b>"}');
  assert.match(empty.output, /has no text/);
  assertFailed(missing, /^The server answered 404\.\nGone\.$/);
});

test("text is right in any charset, however that is declared", async (t) => {
  const bytes = (start: string, hex: string) =>
    Buffer.concat([Buffer.from(start), Buffer.from(hex, "hex")]);
  const cases: [string, Buffer, string][] = [
    ["text/html; charset=Shift_JIS", bytes("<p>", "93fa967b8cea"), "日本語"],
    ["text/html", bytes('<meta charset="gbk"><p>', "d6d0cec4"), "中文"],
    ["text/html", bytes("<meta http-equiv=x content='a; charset=euc-kr'>", "c7d1b1db"), "한글"],
    ['text/plain; charset="windows-1251"', bytes("", "ece8f0"), "мир"],
    ["text/html; charset=iso-8859-1", bytes("", "9380e994"), "“€é”"],
    ["text/html", bytes("caf", "e92e"), "café."],
    ["text/html", bytes("caf", "e9"), "café"],
    ["text/html; charset=nonsense", Buffer.from("né"), "né"],
    ["text/html; charset=latin1", Buffer.from("\ufeffné"), "né"],
    ["text/html", Buffer.from("\ufeff<p>né 😀", "utf16le"), "né 😀"],
    ["text/html", Buffer.from("<!-- <meta charset=gbk> -->né &#150; &euro;"), "né – €"],
  ];
  const pages = cases.map(([type, body], index) => [`/${index}`, serving(type, body)]);
  const site = await startSite(t, Object.fromEntries(pages));
  const app = await startOpen(t);
  const results = await app.runCalls(pages.map(([path]) => fetching(site.url + path)));
  assert.deepEqual(
    results.map(({ output }) => output),
    cases.map(([, , text]) => text),
  );
});

test("an endless page and a compression bomb are capped, and long text is paged", async (t) => {
  const long = Array.from({ length: 9000 }, (_, index) => `${index}é`).join(",");
  const site = await startSite(t, {
    "/long": serving("text/plain", long),
    "/bomb": serving("text/plain", gzipSync(Buffer.alloc(2e8, "a")), {
      "content-encoding": "gzip",
    }),
    "/endless"(_request, response) {
      const pour = () => response.write("<p>more".repeat(20_000));
      response.writeHead(200, { "content-type": "text/html" }).on("drain", pour);
      pour();
    },
  });
  const app = await startOpen(t);
  for (const path of ["/endless", "/bomb"]) {
    const { output } = await app.tool("webfetch", { url: site.url + path });
    assert.match(
      output,
      /Continue with offset \d+\.\)\n\(Only its first 5\.0 MB were fetched\.\)$/,
    );
  }
  let joined = "";
  for (let offset: string | undefined = "0"; offset;) {
    const { output } = await app.tool("webfetch", { url: `${site.url}/long`, offset });
    joined += output.split("\n")[0];
    offset = /offset (\d+)/.exec(output)?.[1];
  }
  assert.equal(joined, long);
  assert.ok(site.asked.length > 3);
  assertFailed(
    await app.tool("webfetch", { url: `${site.url}/long`, offset: 1e6 }),
    /past the end/,
  );
});

test("an image goes to a model that can see; each failure is one sentence; Stop works", async (t) => {
  const site = await startSite(t, {
    "/image": serving("image/png", readFileSync(join(ROOT, "docs", "page.png"))),
    "/zip": serving("application/zip", Buffer.of(80, 75, 3, 4, 0, 0)),
    "/loop": redirectTo("/loop"),
    "/file": redirectTo("file:///x"),
    "/silent": () => {},
  });
  const app = await startOpen(t, { profile: { vision: true } });
  await app.tool("webfetch", { url: `${site.url}/image` });
  assert.match(app.model.requests.at(-1)!.text + app.model.requests[1]!.text, /data:image\/png/);
  const failures: [string, RegExp][] = [
    [`${site.url}/zip`, /binary file \(application\/zip, 6 bytes\)/],
    [`${site.url}/loop`, /redirects more than 10 times/],
    [`${site.url}/file`, /not an http or https address/],
    ["file:///x", /not an http or https address/],
    ["two words", /not an http or https address/],
    [site.url.replace("//", "//docs.test@"), /may not hold a login/],
    [`http://127.0.0.1:${await freePort()}`, /nothing is listening there/],
  ];
  const results = await app.runCalls(failures.map(([url]) => fetching(url)));
  for (const [index, [, pattern]] of failures.entries()) assertFailed(results[index], pattern);

  app.model.script.push(callTool("webfetch", { url: `${site.url}/silent` }));
  const run = await app.begin();
  await until(() => site.asked.includes("/silent"));
  await app.cancel(run.sessionId);
  assert.equal((await run.finished()).reason, "cancelled");
});

test("this machine is refused in every spelling unless allowed, and br0agent itself always", async (t) => {
  const site = await startSite(t, { "/": "Private" });
  const app = await startApp(t);
  const hosts =
    "127.0.0.1 localhost a.localhost 2130706433 0x7f.1 127.1 [::ffff:127.0.0.1] 0.0.0.0";
  const on = (port) => hosts.split(" ").map((host) => fetching(`http://${host}:${port}/`));
  for (const result of await app.runCalls(on(site.port))) {
    assertFailed(result, /is a loopback address .* tools\.allowPrivateFetch/);
  }
  assert.deepEqual(site.asked, []);

  app.sandbox.save("config.json", { tools: { allowPrivateFetch: true } });
  const second = await app.sandbox.serve();
  site.pages["/back"] = redirectTo(`${app.server.url}/api/models/file`);
  const [allowed, ...own] = await app.runCalls([
    fetching(`localhost:${site.port}`),
    fetching(`${site.url}/back`),
    fetching(second.url),
    ...on(app.server.port),
  ]);
  assert.equal(allowed.output, "Private");
  for (const result of own) assertFailed(result, /br0agent's own address/);
});

test("addresses are told apart by kind", () => {
  const kinds = {
    loopback: "127.9.9.9 0.0.0.0 :: ::1 ::ffff:7f00:1 64:ff9b::7f00:1 2002:7f00:1::",
    "link-local": "169.254.0.7 fe80::1 fe80::1%eth0 ::ffff:169.254.0.7",
    private: `10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 100.64.0.1 0.1.2.3 224.0.0.1 fd00::1
      255.255.255.255 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:c0a8:101::1 ::10.0.0.1 nonsense`,
    public: "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107",
  };
  for (const [kind, addresses] of Object.entries(kinds)) {
    for (const address of addresses.split(/\s+/)) {
      assert.equal(kindOfAddress(address), kind, address);
    }
  }
});

test(
  "the address that is checked is the one that is dialled, at every redirect",
  async (t) => {
    const inner = await startSite(t, { "/": "Inner" }, "127.0.0.2");
    const outer = await startSite(t, {
      "/": "Outer",
      "/named": redirectTo(`http://inner.test:${inner.port}/`),
      "/literal": redirectTo(inner.url),
      "/again": redirectTo("/"),
      "/slow": (_request, response) => void response.write("a start"),
    });
    let lookUps = 0;
    const names = { "outer.test": ["127.0.0.1"], "both.test": ["127.0.0.1", "127.0.0.2"] };
    const gate = {
      async resolve(host) {
        if (host === "shifting.test") return [lookUps++ === 0 ? "127.0.0.1" : "127.0.0.2"];
        return names[host] ?? ["127.0.0.2"];
      },
      refusal: (address) => (address === "127.0.0.2" ? "is private" : undefined),
    };
    const errand = { gate, checkRedirect() {}, signal: new AbortController().signal };
    const get = (host, path, rest = {}) =>
      download(new URL(`http://${host}:${outer.port}${path}`), { ...errand, ...rest });

    assert.equal(String((await get("shifting.test", "/")).bytes), "Outer");
    assert.equal(lookUps, 1);
    lookUps = 0;
    await assert.rejects(get("shifting.test", "/again"), /shifting.test:\d+ is private/);
    await assert.rejects(get("both.test", "/"), /is private/);
    await assert.rejects(get("outer.test", "/named"), /inner.test:\d+ is private/);
    await assert.rejects(get("outer.test", "/literal"), /is private/);
    await assert.rejects(get("outer.test", "/slow", { timeoutMs: 50 }), /took more than 50 ms/);
    assert.deepEqual(inner.asked, []);
  },
  LINUX_ONLY,
);

test("rules match the address; always allows its site, and no site that it redirects to", async (t) => {
  const other = await startSite(t, { "/": "Other" });
  const site = await startSite(t, { "/a": "A", "/b": "B", "/away": redirectTo(other.url) });
  const app = await startOpen(t, { config: { permissions: { webfetch: "ask" } } });
  const denied = await app.tool("webfetch", { url: `${site.url}/a?q=1` });
  assertAsked(denied, /permission rule/);
  assert.equal(denied.ask.question, `Fetch ${site.url}/a?q=1`);
  assert.deepEqual(site.asked, []);

  app.model.script.push({ calls: [fetching(`${site.url}/a`)] }, say("Done."));
  const { asks } = await (await app.begin()).finished("always");
  assert.deepEqual(asks[0].rules, [{ tool: "webfetch", pattern: `${site.url}/*` }]);
  const [next, away] = await app.runCalls([
    fetching(`${site.url}/b`),
    fetching(`${site.url}/away`),
  ]);
  assert.deepEqual([next.output, next.ask], ["B", undefined]);
  assertFailed(away, /It redirects to .*\nFetch that/);
  assert.deepEqual(other.asked, []);
});
