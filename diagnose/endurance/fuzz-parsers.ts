// Each parser of text: its grammar, its known worst cases, and what must hold whatever it is fed.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { frame, readFrames } from "../../src/integrations/lsp/framing.ts";
import { readFrontMatter, writeFrontMatter } from "../../src/knowledge/skills/front-matter.ts";
import { parseSkill } from "../../src/knowledge/skills/skill.ts";
import { expandBraces, globToRegExp } from "../../src/platform/glob.ts";
import { IgnoreRules } from "../../src/platform/ignore-rules.ts";
import { RpcPeer, splitFrames } from "../../src/platform/json-rpc.ts";
import { SseParser } from "../../src/platform/sse.ts";
import { AppError } from "../../src/protocol/errors.ts";
import { JsoncError, lineOfPath, parseJsonc } from "../../src/protocol/jsonc.ts";
import { isObject, tryParseJson } from "../../src/protocol/schema.ts";
import type { Reply } from "../../src/providers/provider.ts";
import { takeTextCalls } from "../../src/providers/text-calls.ts";
import { readArguments } from "../../src/tools/arguments.ts";
import { killsEveryNode } from "../../src/tools/commands/broad-kill.ts";
import { HunkFinder } from "../../src/tools/patch/hunks.ts";
import { parsePatch } from "../../src/tools/patch/parse.ts";
import { rulesToAllow, verdictFor } from "../../src/tools/permissions.ts";
import { ToolError } from "../../src/tools/tool.ts";
import { htmlToMarkdown } from "../../src/tools/web/markdown.ts";
import { lineHighlighter } from "../../web/highlight/highlighter.ts";
import { LANGUAGES } from "../../web/highlight/languages.ts";
import { toHtml } from "../harness/markdown-html.ts";
import { RICH_SAMPLE } from "../harness/markdown-samples.ts";
import { filled, LONG, nested, type Grammar } from "./fuzz-inputs.ts";

export interface Parser extends Grammar {
  /** Throws on any outcome but a sound result or a refusal. The folder is for scratch files. */
  check(text: string, folder: string): void;
  worstCases: Record<string, () => string>;
}

const split = (tokens: string) => tokens.split(" ");
const numbered = (count: number, make: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => make(index)).join("");

function unlessRefused(kind: new (...args: never[]) => Error, work: () => void) {
  try {
    work();
  } catch (error) {
    if (!(error instanceof kind)) throw error;
  }
}

/** What a reader of a stream gives must not depend on where the stream was split. */
function assertSameInPieces(text: string, read: (pieces: Buffer[]) => unknown) {
  const bytes = Buffer.from(text);
  const size = 1 + (bytes.length % 7) + Math.floor(bytes.length / 500);
  const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
  assert.ok(JSON.stringify(read(pieces)) === JSON.stringify(read([bytes])), "the split matters");
}

const JSON_TOKENS = split(
  '{ } [ ] " : , \\ \\u \\" // /* */ 1 - e . true null "a": {"a": __proto__',
);
const JSON_SAMPLE = '{"path": "a\\n\\u00e9", "list": [1, -2.5e3, true, null, {"b": []}]}';
const DEEP_JSON = `{"a":${nested(LONG)}}`;

const events: Parser = {
  tokens: [...split("data: event: id: retry: : a 1"), "\n\n", "data: a\n"],
  samples: [
    '\ufeff: hi\nevent: e\nid: 1\nretry: 10\ndata: {"é":1}\ndata: b\r\n\r\ndata: [DONE]\n\n',
  ],
  worstCases: { "a run of byte order marks": () => `${filled("\ufeff")}data: a\n\n` },
  check: (text) =>
    assertSameInPieces(text, (pieces) => {
      const received: string[] = [];
      const parser = new SseParser((data, name) => received.push(name, data));
      for (const piece of pieces) parser.push(piece);
      parser.end();
      return [received, parser.lastId, parser.retryMs];
    }),
};

const lenientJson: Parser = {
  tokens: JSON_TOKENS,
  samples: [JSON_SAMPLE, '// note\n{"a": [1, 2,], /* b */ "c": {"d": "e",},}\n'],
  worstCases: {
    "deep and valid": () => DEEP_JSON,
    "deep and unclosed": () => filled('{"a":['),
    "deep and wide": () => nested(199, `${filled("0,")}0`),
  },
  check: (text) =>
    unlessRefused(JsoncError, () => {
      const written = JSON.stringify(parseJsonc(text));
      assert.equal(written, JSON.stringify(parseJsonc(`/**/${text}`)));
      assert.ok(lineOfPath(text, ["list", 4]) <= text.split("\n").length);
    }),
};

const toolArguments: Parser = {
  tokens: [...JSON_TOKENS, "```", "```json\n"],
  samples: [JSON_SAMPLE, JSON.stringify(JSON_SAMPLE), '```json\n{"a": "b\nc",}\n```'],
  worstCases: { deep: () => DEEP_JSON, "deep and quoted": () => JSON.stringify(DEEP_JSON) },
  check(text) {
    const { args, problem } = readArguments(text, false);
    assert.match(JSON.stringify(args), problem === undefined ? /^\{/ : /^\{\}$/);
  },
};

const callsInText: Parser = {
  tokens: [
    split(
      "<tool_call> </tool_call> <function= <function=a> </function> <parameter=a> </parameter>",
    ),
    split('<arg_key> </arg_key> <arg_value> { } [ " \\ "name" ``` a'),
  ].flat(),
  samples: [
    `First <tool_call>{"name": "a", "arguments": ${JSON_SAMPLE}}</tool_call>`,
    "<function=a>\n<parameter=b>\nc\n</parameter>\n</function>",
    "<tool_call>a<arg_key>b</arg_key><arg_value>c</arg_value></tool_call>",
  ],
  worstCases: { deep: () => `<tool_call>{"name": "a", "arguments": ${DEEP_JSON}}</tool_call>` },
  check(text) {
    const reply = { text, reasoning: "", calls: [] } as unknown as Reply;
    takeTextCalls(reply);
    assert.ok(text.startsWith(reply.text), "the words before the calls have changed");
  },
};

const markdown: Parser = {
  tokens: [
    split('* ** _ ~~ ` ``` [ ] ( ) ![ ]( ]: < > | -|- \\ & &amp; # = - : . / @ a 1 " http://a'),
    ["- ", "1. ", "> ", "    ", "\n\n", "[a]: b\n", "a.ts:1"],
  ].flat(),
  samples: [
    RICH_SAMPLE,
    '[a]: b "c"\n\n> 1. *a* [b](c "d") <e@f.g>\n\na|b\n-|-\n`c`|http://d.e/f\n',
  ],
  worstCases: {},
  check(text) {
    const tags =
      toHtml(Buffer.from(text).toString()).match(/<\/?(?:p|ul|ol|li|blockquote|em|strong|a)\b/g) ??
      [];
    assert.equal(tags.filter((tag) => tag[1] === "/").length * 2, tags.length);
  },
};

const highlighting: Parser = {
  tokens: split('" \' ` """ \\ /* */ // # <!-- < > $ ${ @ : = - [ ] a 1 . if'),
  samples: ['if (a) { b = "c\\"" + 1.5e3; } /* d\ne */ # f\n<g h="i">\n- j: $k'],
  worstCases: {},
  check(text) {
    const lines = text.slice(0, 2000).split("\n");
    for (const { names } of LANGUAGES) {
      const highlight = lineHighlighter(names.split(" ")[0]!);
      const shown = lines.map((line) => highlight(line).reduce((all, one) => all + one.text, ""));
      assert.deepEqual(shown, lines);
    }
  },
};

const PATCHED = `class A\n  one\n  two\n${"same\n".repeat(100_000)}end\n`;
const updating = (hunks: string) => `*** Update File: a\n${hunks}`;

function checkPatch(text: string) {
  const patches = parsePatch(text);
  // Only a long patch meets the long file, so that short cases stay cheap.
  const old = text.length > 10_000 ? PATCHED : "class A\n  one\n  two\nend\n";
  const finder = new HunkFinder("a", old);
  let end = 0;
  for (const { start, oldText } of patches[0]!.hunks.flatMap((one) =>
    finder.replacementsFor(one),
  )) {
    assert.ok(start >= end && old.startsWith(oldText, start), "a replacement is out of place");
    end = start + oldText.length;
  }
}

const patch: Parser = {
  tokens: [
    split("@@ @ + - \\ . , 0 9 a/ ``` *** /dev/null"),
    ["@@ -1,2 +1,2 @@\n", "@@ class\n", "--- a/a\n", "+++ b/a\n", "diff a\n", "rename to b\n"],
    ["*** Add File: b\n", "*** End of File\n", "\\ No newline\n", "+a\n", "-end\n", " same\n"],
  ].flat(),
  samples: [
    "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -2,2 +2,2 @@ class A\n-  one\n+  1\n   two\n",
    "```\n*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@ class A\n-  two\n+  2\n@@\n-end\n*** End of File\n*** End Patch\n```",
  ],
  worstCases: {
    "a hunk that almost fits everywhere": () => updating(`@@\n${filled(" same\n")}-other\n`),
    "anchors that fit everywhere": () => updating(`${filled("@@ same\n")}-same\n`),
    "a heading for each of many hunks": () =>
      updating(numbered(40_000, (index) => `@@ -${index + 4} +1 @@ class\n-same\n`)),
  },
  check: (text) => unlessRefused(ToolError, () => checkPatch(text)),
};

const PATHS = ["src/a.ts", "é/[id]/b", "a".repeat(255), `${"a/".repeat(200)}c`];
const GLOB_GRAMMAR = {
  tokens: split("* ** **/ / ? [ ] [! [:alpha:] - \\ { } , {a,b} ! # a *a a/ ."),
  worstCases: {
    "many stars": () => `${"*a".repeat(30)}*b`,
    "many double stars": () => `${"**/a/".repeat(30)}b`,
    "many braces": () => "{a,b}".repeat(100),
    "inner spaces": () => `a${filled(" ")}b`,
    "many long patterns": () => filled(`${"*a".repeat(499)}\n`),
    "open brackets": () => filled("["),
    "an open brace": () => `{${filled(",")}`,
  },
};

const globs: Parser = {
  ...GLOB_GRAMMAR,
  samples: ["src/**/*.{ts,js}", "/[a-c]?\\*/[![:digit:]]*/**"],
  check: (text) =>
    unlessRefused(AppError, () => {
      for (const pattern of expandBraces(text).map(globToRegExp)) {
        for (const path of PATHS) assert.ok(path.endsWith(pattern.exec(path)?.[0] ?? ""));
      }
    }),
};

const ignoreRules: Parser = {
  ...GLOB_GRAMMAR,
  samples: ["# note\n*.log\n!keep.log\n/build/\nsrc/**/[a-c]?.ts  \r\n\\#a\\ \n"],
  check(text, folder) {
    writeFileSync(join(folder, ".gitignore"), `secret\n${text}`);
    const rules = IgnoreRules.above(folder, folder).enter(folder);
    for (const path of PATHS) rules.ignores(join(folder, path), false);
    if (text.includes("!")) return;
    assert.ok(rules.ignores(join(folder, "secret"), false), "a bad rule has undone a good one");
  },
};

const RULES = { user: { run_command: { "*": "ask", "ls*": "allow", "rm *": "deny" } } } as const;

const shellLines: Parser = {
  tokens: [
    split("; && | & ` $( ) < << > 2>&1 >/dev/null \" ' \\ , / - a node pkill"),
    ["sudo ", "-a ", "do ", "cd "],
  ].flat(),
  samples: [
    "ls -l 'a b' | grep \"c\" 2>&1 && echo $(date) > d",
    "sudo -n pkill -f /bin/node,a; cat <<E\na\nE",
  ],
  worstCases: {
    "open quotes": () => filled('"'),
    "millions of flags": () => `sudo ${filled("-a ", 7_900_000)}`,
    "here-documents": () => filled("<<"),
    "different commands": () => numbered(60_000, (index) => `a${index};`),
  },
  check(text) {
    rulesToAllow(RULES, "run_command", { paths: [], command: text }, "allow");
    const verdict = verdictFor(RULES, "run_command", { paths: [], command: `${text}\nrm a` });
    assert.equal(verdict, "deny");
    assert.ok(killsEveryNode(`pkill node\n${text}`));
  },
};

const frontMatter: Parser = {
  tokens: [...split("--- ... name: description: : \" ' '' \\ \\u | >- # a"), "\n  ", "\na: b"],
  samples: [
    "---\nname: a # b\ndescription: >-\n  c: d\n  e\nother: \"f\\n\"\nlast: 'g''h'\n---\nBody\n",
  ],
  worstCases: {},
  check(text) {
    parseSkill(text, "folder");
    const matter = readFrontMatter(text);
    if (typeof matter === "string") return;
    assert.ok(writeFrontMatter(matter).endsWith(`---\n\n${matter.body}\n`));
  },
};

const html: Parser = {
  tokens: [
    split("< > </ /> <!-- --> = \" ' & &amp; &#x ` a <p> <b> <a> </a> <br> <div> </div> <pre>"),
    split("<table> <tr> <td> <ul> <li> <blockquote> <main> </main> <script> <title> <h1> <code>"),
    ["<a href=b>", "<td colspan=99 rowspan=99>"],
  ].flat(),
  samples: [
    '<title>T</title><meta http-equiv=refresh content="0; url=a"><main><h1 style="display: x">A</h1><ol start=2><li><a href="b">c</a></ol><pre class=lang-js>d</pre><table><tr><td>e<td>f</table></main>',
  ],
  worstCases: {
    "cells that span": () => `<table>${filled("<td colspan=99 rowspan=99>")}${filled("<tr><td>")}`,
    "links on a long base": () => `<base href="/${filled("a")}/">${filled("<a href=b>c")}`,
    "lines in deep quotes": () => "<blockquote>".repeat(150) + filled("a<br>"),
    "lines in deep lists": () => "<ol start=999999999><li>".repeat(75) + filled("a<br>"),
    "text in deep spans": () => "<span>".repeat(149) + filled("<i></i>") + "<p>a",
  },
  check(text) {
    const page = htmlToMarkdown(`<div role=main>first</div>${text}`, "http://site.invalid/");
    assert.ok(page.includes("first"), "the text before it is lost");
    assert.ok(page.length < 30 * text.length + 25_000_000, "the page has swollen");
  },
};

const RPC_SAMPLES = [
  { id: 1, method: "a", params: { b: ["é"] } },
  { id: 1, error: { code: 1, message: "c" } },
  { method: "d" },
];

const jsonRpc: Parser = {
  tokens: [...JSON_TOKENS, ...split('"id": "method": "error": "result":')],
  samples: [RPC_SAMPLES.map((message) => `${JSON.stringify(message)}\n`).join("")],
  worstCases: { deep: () => `{"method":"a","params":${DEEP_JSON}}\n` },
  check: (text) =>
    assertSameInPieces(text, (pieces) => {
      const heard: unknown[] = [];
      const peer = new RpcPeer({ send() {}, onNotification: (...call) => heard.push(call) });
      let count = 0;
      const read = splitFrames("\n", (line) => {
        // A peer that sends this many stray lines is ended.
        if (++count > 1000) return;
        assert.ok(!peer.receive(line) || isObject(tryParseJson(line)));
      });
      for (const piece of pieces) read(piece);
      return heard;
    }),
};

const languageServerFrames: Parser = {
  tokens: ["Content-Length: ", "\r\n\r\n", "0", "9", "-", "{}", "Content-Length: 2\r\n\r\n"],
  samples: [RPC_SAMPLES.map(frame).join("")],
  worstCases: {},
  check(text) {
    try {
      readFrames((body) => assert.ok(body.length <= text.length * 3))(Buffer.from(text));
    } catch (error) {
      assert.match(String(error), /is not LSP|is too large/);
    }
  },
};

export const PARSERS: Record<string, Parser> = {
  "server-sent events": events,
  "lenient JSON": lenientJson,
  "tool arguments": toolArguments,
  "calls written as text": callsInText,
  Markdown: markdown,
  highlighting,
  patches: patch,
  globs,
  "ignore rules": ignoreRules,
  "shell lines": shellLines,
  "front matter": frontMatter,
  HTML: html,
  "JSON-RPC": jsonRpc,
  "a language server's frames": languageServerFrames,
};
