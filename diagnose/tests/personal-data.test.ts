import assert from "node:assert/strict";
import { assertAsked, assertFailed, assertRefused, startApp } from "../harness/app.ts";
import { startSite } from "../harness/site.ts";
import { test } from "../harness/test.ts";
import { edit, read, shell, write } from "../model/replies.ts";

const personalData = {
  email: true,
  phone: true,
  card: true,
  iban: true,
  ssn: true,
  staff: "E-\\d{4}",
};
const PERSONAL = [
  "ada@example.test",
  "+44 20 7946 0000",
  "(202) 555-0100",
  "4111 1111 1111 1111",
  "DE00 1234 5678 9012 3456 78",
  "000-12-3456",
  "E-1234",
];
const ORDINARY =
  "logo@2x.png git@host.test:a/b react@18.2.0 2026-12-25 1766620800000 @scope/name 127.0.0.1 a + 12";

test("personal data is hidden from the model only when asked for, and its mark is never written", async (t) => {
  const app = await startApp(t, { files: { "a.csv": `${PERSONAL.join(",")}\n${ORDINARY}` } });
  assert.match((await app.tool("read_file", { path: "a.csv" })).output, /ada@example/);
  app.sandbox.save("config.json", { personalData });
  const [shown, ...edits] = await app.runCalls([
    read("a.csv"),
    write("a.csv", "[redacted-personal]"),
    edit("a.csv", "react", "[redacted-personal]"),
  ]);
  assert.equal(
    shown.output,
    `1|${PERSONAL.map(() => "[redacted-personal]").join(",")}\n2|${ORDINARY}`,
  );
  for (const result of edits) assertFailed(result, /never written/);
});

test("a match in the arguments of a tool that reaches the network asks first", async (t) => {
  const site = await startSite(t, { "/": "Hello" });
  const app = await startApp(t, { config: { personalData, tools: { allowPrivateFetch: true } } });
  const [plain, written, ...asking] = await app.runCalls([
    { name: "webfetch", args: { url: site.url } },
    write("a.txt", "ada@example.test"),
    { name: "webfetch", args: { url: `${site.url}/?to=ada%40example.test` } },
    { name: "screenshot", args: { url: `${site.url}/E-1234` } },
    shell("echo E-1234"),
    { name: "repl", args: { code: "'E-1234'" } },
  ]);
  assert.deepEqual([plain.output, written.ok], ["Hello", true]);
  for (const result of asking) assertAsked(result, /personal data \((email|staff)\)/);
  assert.deepEqual(asking[0].ask.options, ["allow", "deny"]);
  assert.deepEqual(site.asked, ["/"]);
});

test("a pattern that cannot work is refused by name", async (t) => {
  const app = await startApp(t);
  const faults: [object, RegExp][] = [
    [{ staff: "(" }, /"personalData.staff" is not a valid regular expression/],
    [{ staff: "a*" }, /must not match empty text/],
    [{ mail: true }, /true is only for email, phone/],
  ];
  for (const [patterns, message] of faults) {
    const text = JSON.stringify({ personalData: patterns });
    assertRefused(await app.call("POST", "/api/config", { text }), 400, "bad_config", message);
  }
});
