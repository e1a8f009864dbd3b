// 2,000 sessions, one of them 200 MB of screenshots, made by importing.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { say } from "../model/replies.ts";
import { startSession } from "./undo.ts";
import type { Scope } from "./test.ts";

export async function startLargeStore(scope: Scope) {
  const { app, session } = await startSession(scope, { otherwise: say("Hi.") });
  await session.turn("Look", [{ name: "list_dir", args: {} }]);
  const archive = await session.get("/export");
  const [header, ...turn] = archive.sessions[0].records;
  const media = [{ mediaType: "image/png", base64: "A".repeat(500_000) }];
  const longHistory = Array.from({ length: 400 }, (_, index) =>
    turn.map((record) => ({
      ...record,
      seq: record.seq + index * 100,
      promptSeq: record.promptSeq + index * 100,
      turn: index + 1,
      media: record.type === "tool_result" ? media : undefined,
    })),
  ).flat();
  const small = Array.from({ length: 1998 }, (_, index) => ({
    id: `s${index}`,
    records: [header, ...turn],
  }));
  const sessions = [{ id: "large", records: [header, ...longHistory] }, ...small];
  await app.ok("POST", "/api/sessions/import", { ...archive, sessions });
  assert.ok(statSync(app.sessionFile("large", "messages.jsonl")).size > 200e6);
  await app.restart();
  return app;
}
