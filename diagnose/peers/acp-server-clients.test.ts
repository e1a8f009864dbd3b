import assert from "node:assert/strict";
import { join } from "node:path";
import { connect, said } from "../harness/acp-editor.ts";
import { assertFrameFits, PEER_PACKAGES } from "../harness/acp-schema.ts";
import { startApp } from "../harness/app.ts";
import { NEEDS_BROWSER, openPage } from "../harness/browser.ts";
import { after, lastText } from "../harness/team.ts";
import { gate, ROOT, test, until } from "../harness/test.ts";
import { callTool, edit, read, say, shell, write } from "../model/replies.ts";

const ACPX = [process.execPath, join(PEER_PACKAGES, "acpx", "dist", "cli.js")];
const AGENT = `"${process.execPath}" "${join(ROOT, "server.js")}" acp`;

/** acpx prints the frames of both sides, so an answer belongs to the latest open request of its id. */
function assertAllFit(frames) {
  const open: { id: unknown; method: string }[] = [];
  for (const frame of frames) {
    if (frame.method && frame.id !== undefined) open.push(frame);
    const index = frame.method ? -1 : open.findLastIndex(({ id }) => id === frame.id);
    assertFrameFits(frame, index < 0 ? undefined : open.splice(index, 1)[0].method);
  }
  assert.deepEqual(open, []);
}

test("the check of frames refuses what the protocol does not have", () => {
  const update = { sessionUpdate: "tool_call", toolCallId: "1", title: "Run", kind: "execute" };
  const frameOf = (change: object) => {
    const params = { sessionId: "s", update: { ...update, ...change } };
    return { jsonrpc: "2.0", method: "session/update", params };
  };
  assertFrameFits(frameOf({}));
  assert.throws(() => assertFrameFits(frameOf({ kind: "dance" })));
  assert.throws(() => assertFrameFits(frameOf({ title: undefined })));
  const answer = { jsonrpc: "2.0", id: 1, result: { stopReason: "normal" } };
  assert.throws(() => assertFrameFits(answer, "session/prompt"));
});

test(
  "acpx edits a file, every frame fits the schema, and the session opens in the page",
  async (t) => {
    const script = [
      { reasoning: "Look first.", calls: [read("greet.txt")] },
      { calls: [edit("greet.txt", "hello", "goodbye")] },
      say("It says goodbye now."),
    ];
    const config = { permissions: { str_replace: "ask" } };
    const app = await startApp(t, { script, config, files: { "greet.txt": "hello\n" } });
    const args = ["--agent", AGENT, "--approve-all", "--format", "json", "exec", "Say goodbye"];
    const { code, stdout, stderr } = await app.sandbox.run(args, { command: ACPX });
    assert.equal(code, 0, stdout + stderr);
    assert.equal(app.sandbox.read("greet.txt"), "goodbye\n");

    const frames = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assertAllFit(frames);
    assert.ok(frames.some(({ method }) => method === "session/request_permission"));
    assert.ok(frames.some(({ result }) => result?.stopReason === "end_turn"));

    const { sessionId } = frames.find(({ result }) => result?.sessionId).result;
    const user = await openPage(t, `${app.server.url}/#/s/${sessionId}`);
    await user.sees("Say goodbye");
    await user.sees("It says goodbye now.");
    app.model.script.push(say("Still here."));
    await user.send("And from the page?");
    await user.sees("Still here.");
  },
  NEEDS_BROWSER,
);

test("a denial by acpx leaves the file alone", async (t) => {
  const script = [{ calls: [shell("echo x > made.txt")] }, say("Not allowed.")];
  const app = await startApp(t, { script, config: { permissions: { run_command: "ask" } } });
  const args = ["--agent", AGENT, "--deny-all", "exec", "Make it"];
  const { stdout } = await app.sandbox.run(args, { command: ACPX });
  assert.match(stdout, /Not allowed\./);
  assert.equal(app.sandbox.has("made.txt"), false);
});

test("an editor that approves everything does not choose for the user", async (t) => {
  const question = callTool("ask_user", { question: "Drop it?", options: ["Yes", "No"] });
  const app = await startApp(t, { script: [question, say("Kept.")] });
  await app.sandbox.run(["--agent", AGENT, "--approve-all", "exec", "Tidy"], { command: ACPX });
  assert.match(lastText(app.model.requests[1]), /Decide for yourself/);
});

test("the page's session loads in the editor, which then follows the page", async (t) => {
  const app = await startApp(t, { script: [say("First answer."), say("Second answer.")] });
  const { sessionId } = await app.chat("First prompt");
  const editor = await connect(app.sandbox);
  const thread = await editor.open("session/load", { sessionId });
  assert.equal(thread.answer, "First answer.");
  await app.chat("Second prompt", { sessionId });
  await editor.sees(/Second answer\./);
  assert.equal(said(editor.updates(), "user_message_chunk"), "First promptSecond prompt");

  await app.ok("DELETE", `/api/sessions/${sessionId}`);
  assert.equal((await thread.prompt("Hello?")).error.code, -32002);
});

test("an approval that is given on the page is withdrawn from the editor", async (t) => {
  const withdrawn = gate();
  const script = [{ calls: [shell("echo ran")] }, after(withdrawn.opened, say("All done."))];
  const app = await startApp(t, { script, config: { permissions: { run_command: "ask" } } });
  const editor = await connect(app.sandbox);
  const { sessionId, prompt } = await editor.open();
  const turn = prompt("Run it");
  const { id } = await editor.asked();
  const { askId } = (await app.session(sessionId)).pendingAsk;
  const answer = { sessionId, askId, answer: "allow" };
  await until(async () => (await app.call("POST", "/api/chat/answer", answer)).status === 200);
  const isWithdrawal = ({ method }) => method === "$/cancel_request";
  const withdrawal = await until(() => editor.frames().find(isWithdrawal));
  assert.deepEqual(withdrawal.params, { requestId: id });
  withdrawn.open();
  const { result, answer: words } = await turn;
  assert.deepEqual([result.stopReason, words], ["end_turn", "All done."]);
});

test("/undo takes the rest of a turn that the page has reverted in part", async (t) => {
  const script = [{ calls: [write("a.txt", "a"), write("b.txt", "b")] }, say("Done.")];
  const app = await startApp(t, { script });
  const { sessionId } = await app.chat();
  await app.ok("POST", `/api/sessions/${sessionId}/snapshots/1/restore`, { paths: ["a.txt"] });
  const thread = await (await connect(app.sandbox)).open("session/resume", { sessionId });
  assert.equal((await thread.prompt("/undo")).answer, "Put back `b.txt`.");
  assert.equal((await thread.prompt("/undo")).answer, "No turn has changes left to undo.");
});
