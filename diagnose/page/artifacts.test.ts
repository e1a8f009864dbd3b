import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import type { Frame, Page } from "playwright-core";
import { openPage } from "../harness/browser.ts";
import { assertAccessible, startPage, test } from "../harness/page.ts";
import { use } from "../harness/team.ts";
import { until, type Scope } from "../harness/test.ts";
import { startApp } from "../harness/app.ts";
import { say } from "../model/replies.ts";

const save = (name: string, content: string) => use("artifact", { op: "save", name, content });

const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const chart = (height: number) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="200" height="90"><rect x="20" width="60" height="${height}" fill="teal"/></svg>`;
const COUNTER = `<!doctype html><h1>Sales &amp; "costs" 季报</h1><a href="#end">To the end</a>
<form onsubmit="this[0].textContent = 'Clicked'; return false"><button>Click</button></form>
<p id="end">The end</p>`;

test("the Artifacts tab previews, compares, downloads and deletes", async (t) => {
  const files = { "dot.png": Buffer.from(PNG, "base64"), "empty.txt": "" };
  const { session, user, page } = await startPage(t, { files });
  const panel = page.getByRole("complementary", { name: "Artifacts" });
  const pick = (name: string, label: string) =>
    panel.getByRole("combobox", { name, exact: true }).selectOption({ label });
  async function look(name: string) {
    for (const [size, width] of [
      ["wide", 1280],
      ["narrow", 320],
    ] as const) {
      for (const colorScheme of ["light", "dark"] as const) {
        await page.setViewportSize({ width, height: 800 });
        await page.emulateMedia({ colorScheme });
        await page.evaluate(
          "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
        );
        await user.screenshot(`artifacts-${name}-${size}-${colorScheme}`);
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
        if (name === "diff") await assertAccessible(page, `${name} ${size} ${colorScheme}`);
      }
    }
    await page.setViewportSize({ width: 1280, height: 800 });
  }
  await user.button("Changes").click();
  await user.button("Processes").waitFor();
  assert.equal(await user.button("Artifacts").count(), 0);
  await session.turn("Write the report", [
    save("report.md", "# Report\n\nSales **rose** by <b>4%</b>.\n"),
    save("report.md", "# Report\n\nSales **fell** by <b>4%</b>.\n"),
  ]);
  await user.button("Artifacts").waitFor();
  const fetchedBefore = user.requested.length;
  await user.button("Open in Artifacts").first().click();
  await panel.getByText("Sales rose by <b>4%</b>.").waitFor();
  assert.ok(user.requested.slice(fetchedBefore).some((url) => url.endsWith(".js")));
  await look("markdown");
  await pick("Version", "Version 2");
  await pick("Compare with", "Against version 1");
  await panel.locator(".added mark", { hasText: "fell" }).waitFor();
  await look("diff");

  await session.turn("Draw", [
    save("chart", chart(40)),
    save("chart", chart(80)),
    save("long.js", "const a = 1;\n".repeat(400)),
    use("artifact", { op: "save", path: "dot.png" }),
    use("artifact", { op: "save", path: "empty.txt" }),
    save("page.html", COUNTER),
  ]);
  await pick("Artifact", "page.html");
  const frame = panel.frameLocator("iframe").frameLocator("iframe");
  await frame.getByRole("heading", { name: 'Sales & "costs" 季报' }).waitFor();
  await frame.getByRole("button", { name: "Click" }).click();
  await frame.getByRole("link").click();
  await session.turn("Something else", [use("list_dir"), save("note.txt", "A note")]);
  await panel.getByRole("option", { name: "note.txt" }).waitFor({ state: "attached" });
  await frame.getByRole("button", { name: "Clicked" }).waitFor();
  await look("html");
  await panel.getByLabel("Source").check();
  await panel.getByText("<!doctype html>").waitFor();
  await panel.getByLabel("Source").uncheck();
  await pick("Artifact", "empty.txt");
  await panel.getByText("This version is empty.").waitFor();
  await pick("Artifact", "long.js");
  await user.button("Show more (100 lines left)").click();
  assert.equal(await panel.locator(".line").count(), 400);
  const widths = () =>
    panel.locator("img").evaluateAll((all) => all.map((one) => one.naturalWidth).join());
  await pick("Artifact", "dot.png");
  await until(async () => (await widths()) === "1");
  await pick("Artifact", "chart");
  await pick("Compare with", "Against version 1");
  await until(async () => (await widths()) === "200,200");
  assert.equal(await panel.locator("img[src*='/page?']").count(), 2);
  await look("pictures");

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    panel.getByRole("link", { name: "Download" }).click(),
  ]);
  assert.equal(download.suggestedFilename(), "chart.svg");
  assert.equal(readFileSync(await download.path(), "utf8"), chart(80));
  async function remove(label: string) {
    await user.button("Artifact actions").click();
    await page.getByRole("menuitem", { name: label }).click();
    await user.button("Delete").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
  }
  await remove("Delete this version");
  await panel.getByRole("img", { name: "chart, version 1" }).waitFor();
  await pick("Artifact", "report.md");
  await remove("Delete all versions");
  await user.log.evaluate((log) => log.querySelector<HTMLElement>(".tool .link")?.click());
  await panel.getByText('Version 1 of "report.md" has been deleted.').waitFor();
  await user.button("Show the others").click();
  await panel.getByText("A note").waitFor();
});

/** Counts every connection and datagram, since a hint to connect early sends no request. */
async function startListener(scope: Scope) {
  const contacts: string[] = [];
  const server = createServer((socket) => {
    contacts.push("tcp");
    socket.destroy();
  });
  const datagrams = createSocket("udp4").on("message", () => contacts.push("udp"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  await once(datagrams.bind(0, "127.0.0.1"), "listening");
  scope.defer(() => [server.close(), datagrams.close()]);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { contacts, url, stun: `stun:127.0.0.1:${datagrams.address().port}` };
}

/** A page that tries each way out, and says which of those that give an answer worked. */
function curiousPage(api: string, { url, stun }: { url: string; stun: string }) {
  return `<link rel="stylesheet" href="${url}/style"><link rel="preconnect" href="${url}">
<link rel="prefetch" href="${url}/next"><img src="${url}/image"><script src="${url}/script"></script>
<iframe src="${url}/frame"></iframe><form action="${url}/form"></form><script>
const loaded = (item) => new Promise((done, fail) => { item.onopen = item.onload = done; item.onerror = fail; });
const ways = {
  api: () => fetch("${api}/api/sessions", { credentials: "include", mode: "no-cors" }),
  events: () => loaded(new WebSocket("${api.replace("http", "ws")}/api/chat/subscribe")),
  fetch: () => fetch("${url}/fetch", { mode: "no-cors" }),
  socket: () => loaded(new WebSocket("${url.replace("http", "ws")}")),
  cookie: () => document.cookie,
  storage: () => localStorage.length,
  parent: () => parent.document.title,
  top: () => { top.location = "${url}/top"; },
  popup: () => open("${url}/popup").closed,
};
navigator.sendBeacon("${url}/beacon");
document.forms[0].requestSubmit();
(async () => {
  const worked = [];
  for (const [name, way] of Object.entries(ways)) try { await way(); worked.push(name); } catch {}
  try {
    const peer = new RTCPeerConnection({ iceServers: [{ urls: "${stun}" }] });
    peer.createDataChannel("data");
    await peer.setLocalDescription();
    await new Promise((done) => { peer.onicegatheringstatechange = () => peer.iceGatheringState === "complete" && done(); setTimeout(done, 1000); });
  } catch {}
  document.body.append("Origin " + origin + ", worked: [" + worked + "]");
})();
</script>`;
}

async function innermost(page: Page): Promise<Frame> {
  return until(() => page.frames().find((frame) => frame.url() === "about:srcdoc"));
}

for (const token of [undefined, "a-token-of-the-test"]) {
  test(`HTML reaches neither the API nor the network, ${token ? "with" : "without"} a token`, async (t) => {
    const app = await startApp(t, { config: { local: { token }, agent: { titleTimeoutMs: 0 } } });
    const { url } = app.server;
    const listener = await startListener(t);
    const post = async (path: string, body: object) =>
      (await app.call("POST", path, body, { authorization: `Bearer ${token}` })).body;
    const { id } = await post("/api/sessions", { projectRoot: app.sandbox.project });
    const script = `<svg xmlns="http://www.w3.org/2000/svg"><script>location = "${listener.url}"</script></svg>`;
    const calls = [save("a.svg", script), save("a.html", curiousPage(url, listener))];
    app.model.script.push({ calls }, say("Saved."));
    await post("/api/chat", { sessionId: id, message: "Make a page" });
    const address = `${url}/api/sessions/${id}/artifacts/page?name=a.html`;
    if (token) assert.equal((await app.call("GET", address.slice(url.length))).status, 401);

    const user = await openPage(t, `${url}/?token=${token}`);
    // The refusals go to the console, where the harness would take them for faults of the page.
    const page = await user.page.context().newPage();
    async function assertShutIn(target: string) {
      const frame = await innermost(page);
      assert.match(await frame.getByText("worked:").innerText(), /Origin null, worked: \[\]/);
      const answered: string[] = [];
      page.on("response", (response) => answered.push(response.url()));
      // Unlike a click, submit() sends no event that could be cancelled.
      const leave = target.endsWith("/form?")
        ? "document.forms[0].submit()"
        : `location = "${target}"`;
      await frame.evaluate(`void setTimeout(() => ${leave})`);
      await until(() => frame.url() !== "about:srcdoc");
      assert.deepEqual([answered.includes(target), listener.contacts], [false, []]);
    }
    for (const target of [`${listener.url}/away`, `${url}/api/health`]) {
      await page.goto(`${url}/#/s/${id}`);
      await page.getByRole("button", { name: "Open in Artifacts" }).nth(1).click();
      await assertShutIn(target);
      await page.goto(address);
      await assertShutIn(target);
      assert.equal(page.url(), address);
    }
    await page.goto(address);
    await assertShutIn(`${listener.url}/form?`);
    const svgAddress = address.replace("page?name=a.html", "download?name=a.svg");
    for (const one of [svgAddress, svgAddress.replace("download?", "page?")]) {
      await assert.rejects(page.goto(one), /Download is starting/);
    }
    assert.deepEqual(listener.contacts, []);

    // The same page, with nothing around it, is heard.
    await page.goto("about:blank");
    app.sandbox.write({
      "free.html": curiousPage(url, listener).replace(/^.*(top:|Submit).*$/gm, ""),
    });
    await page.goto(`file://${app.sandbox.path("free.html")}`);
    await until(() => listener.contacts.includes("tcp") && listener.contacts.includes("udp"));
  });
}
