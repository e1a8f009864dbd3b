// Files as editors and shells really save them must mean what the clean ones do.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { startApp, startModel } from "../harness/app.ts";
import { call } from "../harness/client.ts";
import { loadSkill, skillFile } from "../harness/knowledge.ts";
import { Sandbox, writeFiles } from "../harness/sandbox.ts";
import { test, until, type Scope } from "../harness/test.ts";
import { startSession } from "../harness/undo.ts";
import { say, write } from "../model/replies.ts";

type Save = (text: string) => Buffer;

const MARK = "\ufeff";
const wide = (text: string) => Buffer.from(text, "utf16le");
const windows = (text: string) => text.replaceAll("\n", "\r\n");
const clean: Save = (text) => Buffer.from(text);

const WAYS: Record<string, Save> = {
  "UTF-8 with a mark": (text) => Buffer.from(MARK + text),
  CRLF: (text) => Buffer.from(windows(text)),
  "UTF-16 with a mark and CRLF": (text) => wide(MARK + windows(text)),
  "UTF-16, big-endian": (text) => wide(MARK + text).swap16(),
  "UTF-16 with no mark": wide,
  "UTF-16, big-endian, with no mark": (text) => wide(text).swap16(),
};
const AWKWARD_NAME = "Zoë's café (e\u0301té) 日本 #1 & 100%";

const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;

function usersFiles(baseUrl: string, project: string) {
  const profile = { "model-id": "modèle", label: "Modèle 日本", baseUrl, extraBody: { user: "é" } };
  const workspace = { id: "w", name: "Équipe", folders: [project], primary: project };
  return {
    "config.json": `// Réglages\n${json({
      diagnostics: false,
      userRulesPath: "mes règles/AGENTS.md",
      agent: { titleTimeoutMs: 0, systemPromptPath: "mon invite.md" },
      tools: { disabled: ["grep"] },
    })}`,
    "models.json": json({ models: [profile] }),
    "workspaces.json": json({ version: 1, workspaces: [workspace] }),
    "mon invite.md": "Sois bref.\nVraiment très bref.\n",
    "mes règles/AGENTS.md": "# Règles\n\n- Réponds en français.\n- 日本語も。\n",
    "agents/relecteur.json": json({ description: "Relit l'été", prompt: "Relis à fond." }),
    "skills/résumé rapide/SKILL.md": skillFile("résumé", ">\n  Résume\n  un texte", "Un.\nDeux é."),
  };
}

const PROJECT_FILES = {
  "AGENTS.md": "Testé d'abord.\n\nPuis livré.\n",
  "sous dossier/AGENTS.md": "Ici, naïveté.\nEt là.\n",
  ".br0agent/config.json": json({ permissions: { write_file: { "privé*": "deny" } } }),
  ".claude/skills/a/SKILL.md": skillFile("livrer", '"Livre: vite"', "Étape 1.\nÉtape 2."),
};

const CALLS = [
  loadSkill("résumé"),
  loadSkill("livrer"),
  write("privé.txt", "a"),
  write("sous dossier/é.txt", "a"),
].map((one, index) => ({ ...one, id: `call_${index}` }));

/** All that the model and the page are shown of one task, with the folders' names taken out. */
async function outcome(scope: Scope, save: Save, folderName = "plain") {
  const sandbox = new Sandbox(scope);
  const model = await startModel(scope, { script: [{ calls: CALLS }, say("Fini.")] });
  const top = join(sandbox.root, folderName);
  const [data, project] = [join(top, "data"), join(top, "project")];
  const saved = (files: object) =>
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)]));
  writeFiles(data, saved(usersFiles(model.baseUrl, project)));
  writeFiles(project, saved(PROJECT_FILES));
  const { url } = await sandbox.serve(undefined, { cwd: project, env: { BR0AGENT_HOME: data } });
  const get = async (path: string) => (await call(`${url}/api/${path}`, "GET")).body;
  const { body } = await call(`${url}/api/chat`, "POST", { message: "Va", workspaceId: "w" });
  assert.ok(body.sessionId, body.error);
  await until(async () => (await get(`sessions/${body.sessionId}`)).state === "idle");
  const { messages, tools, user } = JSON.parse(model.requests.at(-1)!.text);
  const shown = {
    request: { messages, tools, user },
    notices: (await get("launch")).notices,
    labels: (await get("models")).models.map(({ label }) => label),
    types: (await get("agents")).definitions.map(({ description, warning }) => [
      description,
      warning,
    ]),
    workspaces: await get("workspaces"),
  };
  return JSON.stringify(shown, null, 1).replaceAll(JSON.stringify(top).slice(1, -1), "TOP");
}

const SIGNS_OF_EACH_FILE = [
  ["Modèle 日本", "Équipe", "très bref", "日本語も", "Relit l'été", "Résume un texte", "Deux é"],
  ["Puis livré", "naïveté", "Denied by the user", "Livre: vite", "Étape 2"],
].flat();

let cleanOutcome: string | undefined;

async function assertAsClean(scope: Scope, save: Save, folderName?: string) {
  cleanOutcome ??= await outcome(scope, clean);
  for (const sign of SIGNS_OF_EACH_FILE) assert.ok(cleanOutcome.includes(sign), sign);
  assert.equal(await outcome(scope, save, folderName), cleanOutcome);
}

for (const [way, save] of Object.entries(WAYS)) {
  test(`config, models, rules, skills and agent types mean the same in ${way}`, (t) =>
    assertAsClean(t, save));
}

test("they mean the same in folders with accents, spaces and signs", (t) =>
  assertAsClean(t, clean, AWKWARD_NAME));

test("an archive means the same however it was saved, on the page and the command line", async (t) => {
  const { app, sandbox, session } = await startSession(t);
  await session.turn("Écris 日本 😀", [write("é é.txt", "un\ndeux\n")]);
  const exported = async (id: string) => (await app.call("GET", `/api/sessions/${id}/export`)).text;
  const archive = await exported(session.id);
  const copyAs = (id: string) => archive.replace(session.id, id);
  await app.ok("POST", "/api/sessions/import", copyAs("clean-copy"));
  const expected = await exported("clean-copy");

  for (const [index, [way, save]] of Object.entries(WAYS).entries()) {
    const [posted, filed] = [`posted-${index}`, `filed-${index}`];
    await app.ok("POST", "/api/sessions/import", save(copyAs(posted)));
    sandbox.write({ [`${AWKWARD_NAME}.json`]: save(copyAs(filed)) });
    const { code, stderr } = await sandbox.run(["import", `${AWKWARD_NAME}.json`]);
    assert.equal(code, 0, `${way}: ${stderr}`);
    for (const id of [posted, filed]) {
      assert.equal((await exported(id)).replace(id, "clean-copy"), expected, way);
    }
  }
});

test("a settings file in an older encoding is used, with a warning that names the line", async (t) => {
  const app = await startApp(t);
  const text = json({ port: 1, userRulesPath: "José/AGENTS.md" });
  fs.writeFileSync(join(app.sandbox.data, "config.json"), text, "latin1");
  const { notices } = await app.ok("GET", "/api/launch");
  assert.match(notices.join(), /config\.json, line 3: a character cannot be read\. Save .* UTF-8/);
});

test("rules in an older encoding are used, with a warning for each file", async (t) => {
  const app = await startApp(t);
  const legacy = (text: string) => Buffer.from(text, "latin1");
  app.sandbox.write({
    "AGENTS.md": legacy("Testé d'abord."),
    "below/AGENTS.md": legacy("Puis livré"),
    // The limit on its size falls inside a character.
    "CLAUDE.md": `a${"é".repeat(40_000)}`,
  });
  app.model.script.push({ calls: [write("below/a.txt", "a")] }, say("Fini."));
  const { events } = await app.chat();
  const warnings = events.map(({ text }) => /^Some letters in (.*) cannot be read/.exec(text)?.[1]);
  const garbled = ["AGENTS.md", "below/AGENTS.md"].map((name) => app.sandbox.path(name));
  assert.deepEqual(warnings.filter(Boolean), garbled);
  assert.match(app.model.requests.at(-1)!.text, /Test\ufffd d'abord[^]*Puis livr\ufffd/);
});

test("a tool's name in another case, or with other signs, is pointed out", async (t) => {
  const tools = { disabled: ["Grep", "webfetch", "a_plugins_tool"] };
  const app = await startApp(t, { config: { tools, permissions: { "run-command": "deny" } } });
  const { notices } = await app.ok("GET", "/api/launch");
  assert.deepEqual(notices.join().match(/(?<=did you mean ")\w+/g), ["grep", "run_command"]);
});
