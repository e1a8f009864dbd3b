// Writes diagnose/releases/<version>/ with the present code: node scripts/test.js releases
// Beside the home and the project it keeps an archive, and what the API then said of it all.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { remember, skillFile, writeSkill } from "../harness/knowledge.ts";
import { PNG } from "../harness/prompts.ts";
import { writeFiles } from "../harness/sandbox.ts";
import { calling, spawn, startTeam, use } from "../harness/team.ts";
import { POSIX_ONLY, test, until } from "../harness/test.ts";
import { bytesUnder, holds, sessionOf } from "../harness/undo.ts";
import { edit, read, say, shell, silence, write } from "../model/replies.ts";
import { pack, RELEASES, useUsualModes } from "./portable.ts";

type Team = Awaited<ReturnType<typeof startTeam>>;

const MAX_BYTES = 300_000;
const CONFIG = { diagnostics: false, agent: { titleTimeoutMs: 0 }, snapshot: { keepTurns: 40 } };
const FILES = {
  "notes.txt": "first\n",
  "doomed.txt": "doomed\n",
  ".br0agent/config.json": JSON.stringify({ shell: { timeoutMs: 90_000 } }),
};

const newSession = async ({ app }: Team, options = {}) =>
  sessionOf(app, await app.newSession(options));

async function writeSettings(team: Team) {
  const { app, sandbox } = team;
  const folder = sandbox.project;
  const { id } = await app.ok("POST", "/api/workspaces", { name: "Kept workspace" });
  await app.ok("POST", `/api/workspaces/${id}/folders`, { path: folder });
  await app.ok("POST", "/api/trust", { folder, isTrusted: true });
  team.define("scribe", { tools: ["write_file", "board"] });
  writeFiles(sandbox.data, {
    "AGENTS.md": "Answer briefly.\n",
    "skills/greet/SKILL.md": skillFile("greet", "Greets the user"),
  });
}

async function writeMain({ app, session }: Team) {
  for (const [name, bytes] of Object.entries({ "dot.png": PNG, "brief.txt": "A brief." })) {
    const headers = { "content-type": "application/octet-stream", "x-session-id": session.id };
    await app.call("POST", "/api/attachment", bytes, { ...headers, "x-filename": name });
  }
  await session.turn("Edit the notes, as in @img1 and @file1", [
    use("tasklist", { tasks: [{ id: "1", title: "Edit the notes", status: "in_progress" }] }),
    edit("notes.txt", "first", "second"),
    shell("rm doomed.txt && mkdir made && echo made > made/by-command.txt"),
    read("missing.txt"),
  ]);
  await session.turn("Keep what you have learned", [
    use("artifact", { op: "save", name: "report.md", content: "# First" }),
    use("artifact", { op: "save", name: "report.md", content: "# Second" }),
    remember("Releases are named after rivers"),
    writeSkill({ name: "release", description: "Ships a release", content: "Tag it." }),
  ]);
  const { seq } = await session.turn("A mistake", [write("mistake.txt", "rewound\n")]);
  await session.post(`/prompts/${seq}/rewind`);
  await app.ok("PATCH", `/api/sessions/${session.id}`, { title: "Main", pinned: true });
  return session.id;
}

async function writeCompacted(team: Team) {
  const session = await newSession(team, { mode: "chat" });
  for (const topic of ["rivers", "lakes", "seas", "ponds"]) {
    team.app.model.script.push(say(`Many words about ${topic}. `.repeat(40)));
    await team.app.chat(`Tell me of ${topic}`, { sessionId: session.id });
  }
  await team.app.ok("POST", "/api/compress", { sessionId: session.id });
  assert.equal(team.app.model.summaryRequests.length, 1);
  return session.id;
}

async function writeAsking({ app }: Team) {
  app.model.script.push(calling(use("ask_user", { question: "Which?", options: ["Red", "Blue"] })));
  const { sessionId, stream } = await app.begin("Ask me");
  await stream.next("ask");
  return sessionId;
}

async function writeDelegating(team: Team) {
  const session = await newSession(team);
  team.scripts.chat = [calling(spawn("@scribe Write it down", "scribe"))];
  team.scripts.scribe = [calling(write("scribed.txt", "scribed\n")), say("It is written.")];
  await team.app.chat("Delegate", { sessionId: session.id });
  await until(async () => (await team.app.session(session.id)).state === "idle");
  const [child] = (await session.get("/agents")).agents;
  return { delegating: session.id, child: child.id };
}

/** Its turn is reviewed, which leaves a proposal. Then it lives on only as an archive. */
async function writeArchive(team: Team) {
  const { app, sandbox } = team;
  const session = await newSession(team);
  const stream = await app.listen(session.id);
  sandbox.save("config.json", { ...CONFIG, learning: { enabled: true } });
  team.scripts.chat = [say(JSON.stringify({ facts: ["Packages are installed with pnpm"] }))];
  const saving = use("artifact", { op: "save", name: "travels.txt", content: "It travelled." });
  await session.turn("Always use pnpm", [saving]);
  await stream.next("notice", ({ code }) => code === "proposals");
  sandbox.save("config.json", CONFIG);
  writeFiles(sandbox.root, { "archive.json": (await session.attempt("GET", "/export")).text });
  await app.ok("DELETE", `/api/sessions/${session.id}`);
}

async function recordAnswers({ app, sandbox }: Team, sessions: Record<string, string>) {
  const parts = ["", "/messages", "/snapshots", "/agents", "/artifacts"];
  const routes = [
    "/api/models",
    "/api/config",
    "/api/workspaces",
    `/api/trust?folder=${sandbox.project}`,
    `/api/memory?folder=${sandbox.project}`,
    `/api/sessions/${sessions.main}/artifacts/text?name=report.md&version=1`,
    `/api/sessions/${sessions.main}/snapshots/1/diff`,
    ...Object.values(sessions).flatMap((id) => parts.map((part) => `/api/sessions/${id}${part}`)),
  ];
  await app.ok("GET", "/api/search?q=rivers");
  const answers = {};
  for (const route of routes) answers[route] = await app.ok("GET", route);
  return answers;
}

/** It leaves a lock, an open journal and a stale meta.json. */
async function crashInATurn({ app }: Team) {
  const requestCount = app.model.requests.length;
  app.model.script.push(calling(write("crashed.txt", "before the crash\n")), silence);
  const { sessionId } = await app.begin("Crash");
  await until(() => app.model.requests[requestCount + 1]);
  app.server.child.kill("SIGKILL");
  await app.server.ended;
  return sessionId;
}

test(
  `write the data folder of release ${version}`,
  async (t) => {
    const folder = join(RELEASES, version);
    assert.ok(!fs.existsSync(folder), `${folder} exists, and a release's folder is written once`);
    useUsualModes();
    // With a name, the model's key does not depend on the port.
    const setup = { files: FILES, config: CONFIG, profile: { name: "kept", vision: true } };
    const team = await startTeam(t, {}, setup);
    await writeSettings(team);
    await writeArchive(team);
    const whole = {
      main: await writeMain(team),
      compacted: await writeCompacted(team),
      ...(await writeDelegating(team)),
      asking: await writeAsking(team),
    };
    const answers = await recordAnswers(team, whole);
    const sessions = { ...whole, crashed: await crashInATurn(team) };
    writeFiles(team.sandbox.root, { "expected.json": JSON.stringify({ sessions, answers }) });
    pack(team.app, folder);
    assert.ok(bytesUnder(folder) < MAX_BYTES && !holds(folder, "br0agent-test-"));
  },
  POSIX_ONLY,
);
