import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import fc from "fast-check";
import { destinationOf } from "../../web/markdown/destination.ts";
import { NEEDS_BROWSER } from "../harness/browser.ts";
import { toHtml } from "../harness/markdown-html.ts";
import { countSteps, firstDifference, openMarkdownPage } from "../harness/markdown-page.ts";
import { anyMarkdown, HOSTILE_TEXTS, RICH_SAMPLE } from "../harness/markdown-samples.ts";
import { ROOT, SEED, test, type Scope } from "../harness/test.ts";

const EXAMPLES = join(ROOT, "..", "shared", "commonmark", "examples.json");
const NEEDS_EXAMPLES = { skip: !existsSync(EXAMPLES) && "../shared/commonmark is not there" };

interface Example {
  example: number;
  markdown: string;
  html: string;
}

const browserTest = (name: string, body: (scope: Scope) => unknown) =>
  test(name, body, NEEDS_BROWSER);
const numbered = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index));

/** Raw HTML is the opening of a tag that the expected result passes through without escaping it. */
function holdsRawHtml({ markdown, html }: Example): boolean {
  const openingsIn = (text: string): string[] =>
    text.match(/<(?:\/?[a-z][a-z\d-]*(?![\w+])|[!?])/gi) ?? [];
  const written = openingsIn(markdown);
  const escaped = openingsIn(html.replaceAll("<", "").replaceAll("&lt;", "<"));
  const count = (openings: string[], one: string) => openings.filter((each) => each === one).length;
  return openingsIn(html).some((opening) => count(written, opening) > count(escaped, opening));
}

test(
  "the CommonMark examples without raw HTML give the expected result",
  (scope) => {
    const all: Example[] = JSON.parse(readFileSync(EXAMPLES, "utf8"));
    const examples = all.filter((example) => !holdsRawHtml(example));
    const failed = examples.filter(({ markdown, html }) => toHtml(markdown) !== html);
    const passed = examples.length - failed.length;
    scope.note(
      `${passed} of ${examples.length} pass; ${all.length - examples.length} hold raw HTML`,
    );
    scope.note(`different: ${failed.map(({ example }) => example).join(", ")}`);
    assert.ok(examples.length > 550 && passed >= examples.length * 0.99);
  },
  NEEDS_EXAMPLES,
);

test("tables, tasks and strikethrough are read, and raw HTML is text", () => {
  assert.equal(
    toHtml("Intro\na | b\n:-:|-:\n`x\\|y`\n1|2|3\n> c"),
    '<p>Intro</p>\n<table><tr><th align="center">a</th><th align="right">b</th></tr>' +
      '<tr><td align="center"><code>x|y</code></td><td align="right"></td></tr>' +
      '<tr><td align="center">1</td><td align="right">2</td></tr></table>\n' +
      "<blockquote>\n<p>c</p>\n</blockquote>\n",
  );
  assert.equal(toHtml("a|b\n|-|"), "<p>a|b\n|-|</p>\n");
  assert.equal(
    toHtml("- [x] a\n- [ ] b\n- [y] c"),
    '<ul>\n<li task="done">a</li>\n<li task="open">b</li>\n<li>[y] c</li>\n</ul>\n',
  );
  assert.equal(toHtml("~~a~~ ~b~"), "<p><del>a</del> ~b~</p>\n");
  assert.equal(toHtml("<div>\n*a*</div>"), "<p>&lt;div&gt;\n<em>a</em>&lt;/div&gt;</p>\n");
});

test("a bare address is linked without the punctuation around it", () => {
  const linked = (text: string) => /href="(.*?)"/.exec(toHtml(text))?.[1];
  assert.equal(linked("See https://a.example/b."), "https://a.example/b");
  assert.equal(linked("(https://a.example/b_(c)), then"), "https://a.example/b_(c)");
  assert.equal(linked("**https://a.example/__init__.py**"), "https://a.example/__init__.py");
  assert.equal(linked("[see http://a.example:80]"), "http://a.example:80");
  assert.equal(linked("`https://a.example` and https://"), undefined);
});

test("places in files are found, and hosts and times are not", () => {
  const found = (text: string) => /<file (.*?)>/.exec(toHtml(text))?.[1];
  assert.equal(found("In src/a.ts:12."), "src/a.ts 12");
  assert.equal(found("(cart.js:12-20)"), "cart.js 12");
  assert.equal(found("**/srv/app/a.weird:3:5**"), "/srv/app/a.weird 3");
  assert.equal(found("`app/[id]/page.tsx:7`"), "app/[id]/page.tsx 7");
  assert.equal(found("`C:\\app\\a.cs:9`"), "C:\\app\\a.cs 9");
  const others = `localhost:3000 example.com:8080 127.0.0.1:80 10:30 12:30:45 1.5:1 me@host.sh:22
    redis://cache.internal:6379 //cdn.example:80 https://a.example/b.js:12 src/a.ts a/b.ts:1x`;
  for (const text of others.split(/\s+/)) {
    assert.equal(found(`${text} \`${text}\``), undefined, text);
  }
});

test("a link leads to the web, to a file, or nowhere", () => {
  const file = (path: string, line: number) => ({ kind: "file", location: { path, line } });
  assert.deepEqual(destinationOf("docs/a%20b.md#intro"), file("docs/a b.md", 1));
  assert.deepEqual(destinationOf("src/a.ts#L4-L9"), file("src/a.ts", 4));
  assert.deepEqual(destinationOf("a.ts:4"), file("a.ts", 4));
  assert.deepEqual(destinationOf("100%.txt"), file("100%.txt", 1));
  assert.equal(destinationOf("mailto:me@a.example")?.kind, "external");
  const schemes = [
    "JavaScript:1",
    " javascript:a",
    "java\tscript:a",
    "data:text/html,a",
    "file:///a",
  ];
  for (const url of [
    ...schemes,
    "//a.example/b",
    "%5C%5Ca/b",
    "a.example:80",
    "http://",
    "#a",
    "",
  ]) {
    assert.equal(destinationOf(url), undefined, url);
  }
});

test("hostile texts take neither quadratic time nor all of the stack", () => {
  for (const [name, make] of Object.entries(HOSTILE_TEXTS)) {
    // The test's own time-out cannot interrupt a loop that never yields, and this one can.
    const html = runInNewContext(
      "run()",
      { run: () => toHtml(make(200_000)) },
      { timeout: 120_000 },
    );
    assert.match(html, /^<.*>\n$/s, name);
  }
});

browserTest("very deep and very wide texts are shown", async (scope) => {
  const { page, show } = await openMarkdownPage(scope);
  const names = [
    "nested brackets",
    "nested images",
    "nested quotes",
    "nested lists",
    "long emphasis marks",
  ];
  for (const name of names) {
    await show(HOSTILE_TEXTS[name]!(100_000));
    assert.match(await page.locator(".markdown").innerText(), /a/, name);
  }
  const codeCount = await page.evaluate(() => {
    const wide = newView();
    wide.update(`*${"`a` ".repeat(100_000)}b*`);
    return wide.element.querySelectorAll("em > code").length;
  });
  assert.equal(codeCount, 100_000);
});

browserTest(
  "streaming gives the same DOM as showing the text whole, at every step",
  async (scope) => {
    const { page } = await openMarkdownPage(scope);
    const cases = [
      RICH_SAMPLE,
      "[r] and [s]\r\n\r\n- [r]\r\n- b\r\n\r\n- c\r\n\r\n[r]: http://a.example\r\n'title' no\r\n",
      "> a\nlazy\n===\n\nb\nc\n---\n\n    a\n\n\n    b\n\nc",
    ];
    assert.equal(await page.evaluate(firstDifference, { texts: cases, steps: [1] }), undefined);
    const texts = fc.array(anyMarkdown, { minLength: 1, maxLength: 3 });
    const steps = fc.array(fc.constantFrom(1, 1, 1, 2, 3, 7, 40), { minLength: 1 });
    const property = fc.asyncProperty(fc.record({ texts, steps }), async (input) => {
      assert.equal(await page.evaluate(firstDifference, input), undefined);
    });
    await fc.assert(property, { seed: SEED, numRuns: 400 });
  },
);

browserTest("a selection survives what is streamed after it", async (scope) => {
  const { page } = await openMarkdownPage(scope);
  const cases = [
    ["A chosen", " word, **bold** and `code`.\n\nMore"],
    ["The chosen steps:", "\n- one\n- two"],
    ["- a\n- chosen", " b\n\n- loose now\n"],
    ["A chosen [link]\n\n", "[link]: https://a.example\n"],
    ["|a|b|\n|-|-|\n|chosen", " c|d|\n|e|f|\n"],
    ["```js\nlet chosen", " = 'a';\nlet b;\n```\n"],
  ];
  for (const [start, rest] of cases) {
    const selected = await page.evaluate(
      ([shown = "", added = ""]) => {
        view.update(shown);
        const walker = document.createTreeWalker(view.element, NodeFilter.SHOW_TEXT);
        let node = walker.nextNode()!;
        while (!node.nodeValue!.includes("chosen")) node = walker.nextNode()!;
        const offset = node.nodeValue!.indexOf("chosen");
        getSelection()!.setBaseAndExtent(node, offset, node, offset + "chosen".length);
        for (let end = 1; end <= added.length; end++) view.update(shown + added.slice(0, end));
        return getSelection()!.toString();
      },
      [start, rest],
    );
    assert.equal(selected, "chosen", start);
  }
});

browserTest(
  "an update visits only the end of a long list, table, code block or text",
  async (scope) => {
    const { page, show, button } = await openMarkdownPage(scope);
    const cases = [
      ["", "- an *item*\n"],
      ["|a|b|\n|-|-|\n", "|c|*d*|\n"],
      ["", "A *paragraph*.\n\n"],
      ["```js\n", "let a = 1;\n"],
    ];
    for (const [start = "", unit = ""] of cases) {
      const text = start + unit.repeat(2000);
      await show(text);
      if (start.startsWith("`")) {
        await button("Show all 2,000 lines").click();
        await page.locator(".code-line").nth(1999).waitFor();
      }
      const steps = await page.evaluate(countSteps, text + unit);
      assert.ok(steps > 0 && steps < 200, `${steps} steps for ${unit}`);
    }
  },
);

browserTest(
  "long code starts folded, unfolds in steps, stays so and is copied whole",
  async (scope) => {
    const { page, show, button, hookCalls } = await openMarkdownPage(scope);
    const lines = numbered(1500, (index) => `\tlet a${index} = "<&>"; `);
    const showLines = (count: number) => show(["```js", ...lines.slice(0, count)].join("\n"));
    const shown = page.locator(".code-line");
    await showLines(200);
    assert.equal(await page.getByRole("button").count(), 1);
    await showLines(1000);
    assert.equal(await shown.count(), 200);
    await button("Copy code").click();
    assert.deepEqual(await hookCalls(), [["copy", lines.slice(0, 1000).join("\n")]]);

    const countAfterClick = await button("Show all 1,000 lines").evaluate(
      (element: HTMLElement) => {
        element.click();
        return document.querySelectorAll(".code-line").length;
      },
    );
    assert.ok(countAfterClick > 200 && countAfterClick <= 400);
    await showLines(1500);
    await shown.nth(1499).waitFor();
    assert.equal(await page.locator("pre:focus").textContent(), `${lines.join("\n")}\n`);
    assert.equal(await page.getByRole("button").count(), 1);
  },
);

browserTest("nothing in a text runs or loads", async (scope) => {
  const { page, show, origin, requested } = await openMarkdownPage(scope);
  const markup = `<script>throw 1</script> <img src="/a" onerror="throw 2">`;
  await show(`${markup}\n\n[b](javascript:throw(3)) <javascript:c> ![d](data:image/png,d)
    ![chart](${origin}/secret.png) [![badge](${origin}/secret.svg)](${origin}/page)`);
  assert.equal(await page.locator("p").first().textContent(), markup);
  assert.equal(await page.locator(".markdown :not(p, a, span)").count(), 0);
  const links = await page
    .locator("a")
    .evaluateAll((anchors: HTMLAnchorElement[]) =>
      anchors.map((link) => [link.textContent, link.href, link.className, link.target, link.rel]),
    );
  const apart = ["_blank", "noopener noreferrer"];
  assert.deepEqual(links, [
    [`chart ${new URL(origin).host}`, `${origin}/secret.png`, "remote-image", ...apart],
    ["badge", `${origin}/page`, "", ...apart],
  ]);
  assert.deepEqual(
    requested.filter((url) => url.includes("secret")),
    [],
  );
});

browserTest(
  "a rich answer opens files, names its controls and fits a narrow screen",
  async (scope) => {
    const opened = await openMarkdownPage(scope, {
      viewport: { width: 820, height: 1180 },
    });
    const { page, show, button, hookCalls } = opened;
    await show(RICH_SAMPLE);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await opened.screenshot(`markdown-${colorScheme}`);
    }
    for (const name of ["src/cart.js:12", "test/cart.test.js:40-52", "README"]) {
      await button(name).click();
    }
    assert.deepEqual(await hookCalls(), [
      ["open", "src/cart.js", 12],
      ["open", "test/cart.test.js", 40],
      ["open", "README.md", 1],
    ]);
    await page.getByRole("checkbox", { name: "Done", checked: true, disabled: true }).waitFor();
    await page.getByRole("checkbox", { name: "To do", checked: false, disabled: true }).waitFor();

    await page.setViewportSize({ width: 320, height: 600 });
    await show(`${RICH_SAMPLE}\n${"a".repeat(200)}\n\n${"|wide".repeat(20)}\n${"|-".repeat(20)}`);
    const scrolling = await page
      .locator("html, .markdown *")
      .evaluateAll((elements: HTMLElement[]) =>
        elements
          .filter((element) => element.scrollWidth > element.clientWidth + 1)
          .map((element) => `${element.className || element.localName} ${element.tabIndex}`),
      );
    assert.deepEqual(new Set(scrolling), new Set(["pre 0", "table-scroll 0"]));
  },
);
