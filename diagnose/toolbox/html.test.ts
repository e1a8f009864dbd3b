import assert from "node:assert/strict";
import fc from "fast-check";
import { htmlToMarkdown } from "../../src/tools/web/markdown.ts";
import { SEED, test } from "../harness/test.ts";

const convert = (html: string) => htmlToMarkdown(html, "https://site.test/docs/page");

const EXAMPLES = [
  ["<h2>A <em>b</em></h2><p>one\n  two<br>three<p>four", "## A *b*\n\none two\nthree\n\nfour"],
  ["<ul><li>a<ul><li>b<li>c</ul><li>d</ul>", "- a\n  - b\n  - c\n- d"],
  ["<ol start=9><li><p>a<p>b<li>c</ol>", "9. a\n   b\n10. c"],
  [
    '<pre><code class="language-js">if (a &lt; b)\n  `c`\n</code></pre>',
    "```js\nif (a < b)\n  `c`\n```",
  ],
  ["<pre>```\n<span>x</span></pre>", "````\n```\nx\n````"],
  ["use<code> a`b </code>now", "use `` a`b `` now"],
  [
    "<table><tr><th>k<th>v<tr><td>a|b<td><p>c<p>d</table>",
    "| k | v |\n| --- | --- |\n| a\\|b | c d |",
  ],
  ["<table><tr><td><h1>Layout</h1><td>side</table>", "# Layout\n\nside"],
  ["<blockquote><p>a<p>b</blockquote>", "> a\n> \n> b"],
  ['<a href="../x?a=1&amp;b=2" title="a>b">go</a>', "[go](https://site.test/x?a=1&b=2)"],
  [
    '<base href="/v2/"><img src=a.png alt="A cat"><img src=b.png>',
    "![A cat](https://site.test/v2/a.png)",
  ],
  [
    '<a href="#top">up</a> <a href="javascript:x()">run</a> <img alt=dot src="data:,">',
    "up run dot",
  ],
  ["<title>T</title><header>Logo</header><main><h1>Own</h1></main><footer>x</footer>", "# Own"],
  ["<p hidden>a</p><p style='display: none'>b</p><svg><title>c</title></svg><svg/>d", "d"],
  ['<script>"<p>no</p>"</script><style>p{}</style><!-- <p>no --><!-->yes', "yes"],
  ["1 < 2 & 3 &unknown; <3</p></div>", "1 < 2 & 3 &unknown; <3"],
  ["2<sup>32</sup> H<sub>2</sub>O", "2^(32) H_(2)O"],
  [
    "<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td>e<td>f</table>",
    "| a | b |  | c |\n| --- | --- | --- | --- |\n|  | d | e | f |",
  ],
  [
    '<meta http-equiv="Refresh" content="0; URL=new">',
    "(This page sends its reader on to https://site.test/docs/new)",
  ],
  [
    "<main>Wait<p role=tabpanel hidden>Tab</main><div hidden id=S:1>Late</div>",
    "Wait\n\nTab\n\nLate",
  ],
  ["<my-app><span><p>a</p><p>b</p></span></my-app>", "a\n\nb"],
];

test("HTML becomes the Markdown that a reader would write", () => {
  for (const [html, markdown] of EXAMPLES) assert.equal(convert(html!), markdown);
});

test("no word of the text is lost or moved, however the tags around it are jumbled", () => {
  const names = "p div b i a ul ol li pre code blockquote h1 span br dl dt".split(" ");
  const tag = fc.tuple(
    fc.constantFrom("<", "</"),
    fc.constantFrom(...names),
    fc.constantFrom(">", " href='x'>"),
  );
  const piece = fc.oneof(
    tag.map((parts) => parts.join("")),
    fc.nat().map((number) => ` w${number} `),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 60, size: "max" }), (pieces) => {
      const html = pieces.join("");
      assert.deepEqual(convert(html).match(/w\d+/g), html.match(/w\d+/g));
    }),
    { seed: SEED, numRuns: 2000 },
  );
});

test("markup that never ends, or nests without end, still gives its text", () => {
  for (const unit of ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "</x>", "<blockquote>"]) {
    assert.match(convert(`${unit.repeat(50_000)}deep`), /deep/);
  }
  for (const unit of ['<a b="', "<!--", "<script>", "<a /", "<", "&#"]) {
    assert.match(convert(`start${unit.repeat(100_000)}`), /^start/);
  }
});
