import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { textOfDraft } from "../../src/knowledge/skills/draft.ts";
import { parseSkill } from "../../src/knowledge/skills/skill.ts";
import { oneLine } from "../../src/protocol/text.ts";
import { assertAsked, assertEachExtendsTheLast, assertFailed } from "../harness/app.ts";
import { ofType } from "../harness/client.ts";
import { ctx, readings, sent, startFilling } from "../harness/context.ts";
import { loadSkill, skillFile, writeSkill } from "../harness/knowledge.ts";
import { lastPrompt } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { POSIX_ONLY, SEED, test } from "../harness/test.ts";
import { sessionOf, startSession } from "../harness/undo.ts";
import { read } from "../model/replies.ts";

const USERS_ONLY = "Wipes it\ndisable-model-invocation: true";
const systemOf = ({ model }) => model.requests.at(-1).body.messages[0].content;
const noticesOf = ({ events }) => ofType(events, "notice").map(({ text }) => text);

test("front matter is read as people write it", () => {
  const descriptions = {
    "description: Use when: the build fails": "Use when: the build fails",
    'description: "Say \\"hi\\" \\u00e9" # why': 'Say "hi" é',
    "description: 'It''s fine'": "It's fine",
    'description: "Quoted" words first': '"Quoted" words first',
    'description: "left open': '"left open',
    "description: >-\n  Folded\n  note: here\nlicense: MIT": "Folded note: here",
    "description: |\n\tKept\n\t# whole": "Kept # whole",
    "description:\n  On the next line": "On the next line",
    "description: Wrapped with\nno indent, see\nhttps://example.com":
      "Wrapped with no indent, see https://example.com",
    "Description:C# and issue #12": "C# and issue #12",
    "metadata:\n  description: inner\n# a comment\ndescription: outer": "outer",
    "  license: MIT\n  description: All indented": "All indented",
  };
  for (const [header, expected] of Object.entries(descriptions)) {
    for (const ending of ["\n", "\r\n", "\r"]) {
      const text = `\n--- \n${header}\n---\nBody\n---\nMore`.replaceAll("\n", ending);
      const { name, description, body } = parseSkill(text, "my skill");
      assert.deepEqual([name, description, body], ["my-skill", expected, "Body\n---\nMore"]);
    }
  }
});

test("any text is a skill or a reason, and a written skill reads back the same", () => {
  const piece = fc.constantFrom(
    "---",
    "\n",
    "name",
    "description",
    ":",
    " ",
    '"',
    "'",
    "\\",
    "|",
    ">",
    "#",
    "é",
    "no",
  );
  const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(""));
  fc.assert(
    fc.property(text, text, (old, description) => {
      const parsed = parseSkill(`---\n${old}`, "x");
      assert.ok(typeof parsed === "string" || parsed.description !== "");
      if (oneLine(description) === "") return;
      const written = textOfDraft({ name: "a-b", description, content: "Go." }, `---\n${old}`);
      const skill = parseSkill(written, "x");
      assert.deepEqual(
        [skill.name, skill.description, skill.body],
        ["a-b", oneLine(description), "Go."],
      );
    }),
    { seed: SEED, numRuns: 2000 },
  );
});

test("the prompt lists the skills of all four folders, and a broken one is a warning", async (t) => {
  const wide = Buffer.from(
    `\ufeff${skillFile("café", "Brews", "Grind.")}`.replaceAll("\n", "\r\n"),
    "utf16le",
  );
  const files = {
    ".br0agent/skills/deploy/SKILL.md": skillFile("deploy", "Ships it", "Run ship.sh"),
    ".claude/skills/deploy/SKILL.md": skillFile("deploy", "Shadowed"),
    ".claude/skills/Café au lait/SKILL.md": wide,
    ".agents/skills/lint/Skill.md": `\ufeff${skillFile("lint", "Tidies")}`,
    ".agents/skills/mine/SKILL.md": skillFile("mine", "Private\ndisable-model-invocation: true"),
    ".agents/skills/open/SKILL.md": "---\nname: open\n",
    ".agents/skills/mute/SKILL.md": "---\nname: mute\n---\nBody",
    ".agents/skills/old/SKILL.md": Buffer.from(skillFile("lint", "Polit très bien"), "latin1"),
    ".agents/skills/README.md": "",
  };
  const { app, sandbox, session } = await startSession(t, { files });
  writeFiles(sandbox.data, {
    "skills/notes/SKILL.md": skillFile("notes", "Writes notes"),
    "skills/notes/form.md": "The form",
  });
  const first = await session.turn("Go", [
    loadSkill("Deploy"),
    loadSkill("cafe\u0301"),
    loadSkill("mine"),
    loadSkill("../../etc"),
    read(join(sandbox.data, "skills/notes/form.md")),
    read(join(sandbox.data, "models.json")),
  ]);
  assert.deepEqual(systemOf(app).match(/^- .*/gm), [
    "- deploy: Ships it",
    "- lint: Tidies",
    "- café: Brews",
    "- notes: Writes notes",
  ]);
  assert.doesNotMatch(systemOf(app), /ship\.sh|Private/);
  const [deploy, café, mine, unknown, form, other] = first.results;
  assert.match(deploy.output, /relative to \.br0agent\/skills\/deploy\/]\nRun ship\.sh\n/);
  assert.match(café.output, /\nGrind\.\n/);
  assertFailed(mine, /Only the user/);
  assertFailed(unknown, /no skill[^]*- lint: Tidies/);
  assert.deepEqual([form.ok, other.ok, first.asks.length], [true, false, 1]);
  assert.match(
    noticesOf(first).join("\n"),
    /mute.*no description\.\n.*old.*UTF-8\.\n.*open.*no closing line/,
  );

  sandbox.write({ ".claude/skills/late/SKILL.md": skillFile("late", "Came later") });
  assert.deepEqual(noticesOf(await session.turn("Again")), []);
  assert.match(lastPrompt(app), /can load:]\n- late: Came later$/);
  await session.turn("Once more");
  assert.equal(lastPrompt(app), "Once more");
  assertEachExtendsTheLast(app.model.requests);
});

test(
  "a project's skill that links outside is skipped, and nothing is written through the link",
  async (t) => {
    const { app, sandbox, session } = await startSession(t, {
      files: { ".agents/skills/shared/SKILL.md": skillFile("shared", "Linked inside") },
    });
    writeFiles(sandbox.data, { "away/far/SKILL.md": skillFile("far", "SECRET") });
    for (const folder of [".claude", ".br0agent"]) mkdirSync(sandbox.path(folder));
    symlinkSync(sandbox.path(".agents/skills"), sandbox.path(".claude/skills"));
    symlinkSync(join(sandbox.data, "away"), sandbox.path(".br0agent/skills"));
    const run = await session.turn("/far", [
      loadSkill("far"),
      writeSkill({ name: "x", description: "y", content: "z" }),
    ]);
    assert.deepEqual(systemOf(app).match(/^- .*/gm), ["- shared: Linked inside"]);
    assert.doesNotMatch(app.model.requests.at(-1).text, /SECRET/);
    assert.match(noticesOf(run).join(), /far.*links outside/);
    assertFailed(run.results[1], /outside the session's folders/);
  },
  POSIX_ONLY,
);

test(
  "a session in a sub-folder has its repository's skills, nearest first, but none from above or by a link",
  async (t) => {
    const { app, sandbox } = await startSession(t, {
      files: {
        ".claude/skills/above/SKILL.md": skillFile("above", "Not the repository's"),
        "shop/.git/HEAD": "",
        "shop/.claude/skills/lint/SKILL.md": skillFile("lint", "Shadowed"),
        "shop/.claude/skills/release/SKILL.md": skillFile("release", "Of the root"),
        "shop/private/SKILL.md": skillFile("far", "SECRET"),
        "shop/cart/.claude/skills/lint/SKILL.md": skillFile("lint", "Of the package"),
        "loose/a.txt": "",
      },
    });
    symlinkSync(sandbox.path("shop/private"), sandbox.path("shop/.claude/skills/far"));
    const sessionIn = async (folder: string) =>
      sessionOf(app, await app.newSession({ projectRoot: sandbox.path(folder) }));
    const run = await (await sessionIn("shop/cart")).turn("Go", [loadSkill("release")]);
    assert.deepEqual(systemOf(app).match(/^- .*/gm), [
      "- lint: Of the package",
      "- release: Of the root",
    ]);
    assert.match(run.results[0].output, /Steps of release/);
    assert.match(noticesOf(run).join(), /far.*links outside/);
    await (await sessionIn("loose")).turn("Go");
    assert.doesNotMatch(systemOf(app), /- above/);
  },
  POSIX_ONLY,
);

test("/name runs a skill, with its arguments and mentions, unless skills are off", async (t) => {
  const files = {
    ".claude/skills/fix/SKILL.md": skillFile(
      "fix",
      "Fixes\nargument-hint: [number]\ndisable-model-invocation: true",
      "Fix $ARGUMENTS now.",
    ),
    ".claude/skills/help/SKILL.md": skillFile("help", "Helps"),
    ".claude/skills/lore/SKILL.md": skillFile("lore", "Background\nuser-invocable: false"),
    "a.txt": "Content of a",
  };
  const { app, sandbox, session } = await startSession(t, { files });
  const commands = async () =>
    (await app.ok("POST", "/api/commands", { sessionId: session.id })).commands;
  assert.deepEqual(
    (await commands()).map(({ name, argument }) => [name, argument]),
    [
      ["fix", "[number]"],
      ["skill:help", "details, if any"],
    ],
  );
  const { events } = await session.turn("/fix $& in @a.txt");
  assert.equal(ofType(events, "prompt")[0].skill, "fix");
  assert.match(lastPrompt(app), /\nFix \$& in @a\.txt now\.\n[^]*Content of a/);
  await session.turn("/skill:help");
  assert.match(lastPrompt(app), /Steps of help/);

  sandbox.save("config.json", { disabledPlugins: ["skills"] });
  await session.turn("/fix it");
  assert.deepEqual([lastPrompt(app), await commands()], ["/fix it", []]);
  assert.doesNotMatch(systemOf(app), /Helps/);
});

test("skill_write makes a skill that works at once, keeps other fields, and can be undone", async (t) => {
  const old =
    "---\r\nname: release\r\ndescription: Old\r\nmetadata:\r\n  owner: me\r\n---\r\nOld steps\r\n";
  const { app, sandbox, session } = await startSession(t, {
    files: {
      ".br0agent/skills/Release it/SKILL.md": old,
      ".br0agent/skills/ship/SKILL.md": skillFile("publish", "Publishes"),
      ".claude/skills/wipe/SKILL.md": skillFile("wipe", USERS_ONLY),
      ".claude/skills/pack/SKILL.md": skillFile("pack", "Packs", "Run pack.sh"),
      ".claude/skills/pack/pack.sh": "",
    },
  });
  const before = sandbox.tree();
  const { results } = await session.turn("Learn", [
    writeSkill({ name: "triage", content: "---\ndescription: Use when: bugs\n---\nSort them." }),
    loadSkill("triage"),
    writeSkill({ name: "Release", content: "New steps" }),
    writeSkill({ name: "../up", description: "d", content: "c" }),
    writeSkill({ name: "bare", content: "c" }),
    writeSkill({ name: "ship", description: "d", content: "c" }),
    writeSkill({ name: "pack", content: "Run pack.sh twice" }),
    writeSkill({ name: "wipe", content: "Ask first." }),
  ]);
  assert.match(results[1].output, /\nSort them\.\n/);
  assert.equal(
    sandbox.read(".br0agent/skills/triage/SKILL.md"),
    skillFile("triage", '"Use when: bugs"', "Sort them."),
  );
  assert.equal(
    sandbox.read(".br0agent/skills/Release it/SKILL.md"),
    old.replace("Old steps", "\r\nNew steps"),
  );
  assertFailed(results[3], /its name must be/);
  assertFailed(results[4], /needs a description/);
  assertFailed(results[5], /holds the skill publish/);
  assertFailed(results[6], /files beside it.*edit \.claude\/skills\/pack\/SKILL\.md/);
  assert.match(results[7].output, /in place of \.claude\/skills\/wipe/);
  assert.equal(
    sandbox.read(".br0agent/skills/wipe/SKILL.md"),
    skillFile("wipe", USERS_ONLY, "Ask first."),
  );
  await session.post("/snapshots/1/restore");
  assert.deepEqual(sandbox.tree(), before);

  const draft = { name: "next", description: "d", content: "c" };
  assertAsked(await app.tool("skill_write", draft, { approvalLevel: "changes" }), /every change/);
  assertFailed(await app.tool("skill_write", draft, { mode: "plan" }), /not available in plan/);
  sandbox.save("config.json", { permissions: { write_file: { ".br0agent/*": "deny" } } });
  assertFailed(await app.tool("skill_write", draft), /Denied by the user's permission rules/);
});

for (const mode of ["extreme", "normal", "cyclic"]) {
  test(`a loaded skill stays word for word through ${mode} compactions and the model's own edits`, async (t) => {
    const bodies = ["first", "second"].map((name) => `Rule of ${name}. `.repeat(40).trim());
    const { session, last, dividers } = await startFilling(t, {
      context: { mode },
      files: {
        ".agents/skills/first/SKILL.md": skillFile("first", "One", bodies[0]),
        ".agents/skills/second/SKILL.md": skillFile("second", "Two", bodies[1]),
      },
    });
    const loaded = (await session.turn("Begin", [loadSkill("first"), loadSkill("first")]))
      .results[1].seq;
    const { results } = await session.turn("/second", [
      ctx("hide", { ids: ["1-999"] }),
      ctx("rewrite", { ids: [loaded], text: "Short" }),
    ]);
    assert.match(results[0].output, /^Hid/);
    assertFailed(results[1], /a loaded skill stays/);
    await session.turn("Read on", readings(30));
    assert.ok((await dividers()).length > 1);
    assert.deepEqual(
      bodies.map((body) => sent(last()).split(body).length - 1),
      [1, 1],
    );
  });
}

test("a skill outlasts a large file that is mentioned with it", async (t) => {
  const { session, model, last } = await startFilling(t, {
    files: { ".claude/skills/proof/SKILL.md": skillFile("proof", "Proofreads") },
  });
  await session.turn("/proof @book.txt", readings(20, 50, 10));
  assert.match(sent(model.requests[0]!), /Steps of proof[^]*line-1-x/);
  assert.doesNotMatch(sent(last()), /line-1-x/);
  assert.ok(model.requests.every((request) => sent(request).includes("Steps of proof")));
});

for (const [how, prompt, calls] of [
  ["the model", "Begin", [loadSkill("Release")]],
  ["the user", "/release", []],
] as const) {
  test(`when a skill that ${how} loaded is rewritten, compactions keep the new text alone`, async (t) => {
    const [before, after, unused] = ["Old", "New", "Unused"].map((age) =>
      `${age} step. `.repeat(40).trim(),
    );
    const { session, last, dividers } = await startFilling(t, {
      context: { mode: "cyclic" },
      files: { ".br0agent/skills/release/SKILL.md": skillFile("release", "Ships", before) },
    });
    await session.turn(prompt, [...calls]);
    await session.turn("Mend it", [
      writeSkill({ name: "release", content: after }),
      writeSkill({ name: "other", description: "Never loaded", content: unused }),
    ]);
    await session.turn("Read on", readings(30));
    assert.ok((await dividers()).length > 1);
    assert.deepEqual(
      [before, after, unused].map((body) => last().text.split(body).length - 1),
      [0, 1, 0],
    );
  });
}

test("a description that has changed is told once, with the next prompt", async (t) => {
  const file = (name: string, description: string) => ({
    [`.claude/skills/${name}/SKILL.md`]: skillFile(name, description),
  });
  const { app, sandbox, session } = await startFilling(t, {
    files: { ...file("ship", "Ships"), ...file("long", "Goes on. ".repeat(100)) },
  });
  await session.turn("Begin");
  assert.match(systemOf(app), /- long: Goes on.*…/);
  for (const description of ["Ships it twice", "Ships"]) {
    sandbox.write(file("ship", description));
    await session.turn("Again");
    assert.deepEqual(lastPrompt(app).match(/^- .*/gm), [`- ship: ${description}`]);
    await session.turn("Once more");
    assert.equal(lastPrompt(app), "Once more");
  }
  assertEachExtendsTheLast(app.model.requests);
});

for (const [window, ceiling] of [
  [16_384, 4600],
  [32_768, 11_000],
]) {
  test(`a hundred skills stay under ${ceiling} bytes, and the one that fits is still offered`, async (t) => {
    const names = [...Array.from({ length: 99 }, (_, index) => `skill-${index}`), "zebra"];
    const files = Object.fromEntries(
      names.map((name) => [
        `.claude/skills/${name}/SKILL.md`,
        skillFile(name, `For ${name}. ${"很长 ".repeat(200)}`),
      ]),
    );
    const { app, session, last } = await startFilling(t, { window, files });
    await session.turn("Feed the zebras");
    const { messages, tools } = last().body;
    assert.ok(Buffer.byteLength(JSON.stringify([messages[0], tools])) < ceiling);
    assert.match(systemOf(app), /- skill-0: For skill-0.*…\n[^]*skill {} lists more/);
    assert.deepEqual(lastPrompt(app).match(/^- \w+/gm), ["- zebra"]);
  });
}
