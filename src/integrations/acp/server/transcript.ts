// Writes one session's messages and rows into the editor, where nothing can be taken back.
import { randomUUID } from "node:crypto";
import type { JsonObject } from "../../../protocol/schema.ts";
import type { Editor } from "./editor.ts";
import { outputContent, type Row } from "./tool-calls.ts";

const CHUNKS = {
  user: "user_message_chunk",
  answer: "agent_message_chunk",
  thought: "agent_thought_chunk",
} as const;
type Voice = keyof typeof CHUNKS;

const KEPT_OUTPUT_LENGTH = 8000;
const OUTPUT_MS = 100;

export class Transcript {
  private message: { voice: Voice; id: string } | undefined;
  /** Some editors join all text that no row divides, whatever its message id. */
  private endsInAnswer = false;
  private readonly rows = new Set<string>();
  private readonly outputs = new Map<string, { text: string; timer?: NodeJS.Timeout }>();

  constructor(
    private readonly editor: Editor,
    private readonly sessionId: string,
  ) {}

  send(sessionUpdate: string, fields: JsonObject): void {
    this.editor.update(this.sessionId, { sessionUpdate, ...fields });
  }

  write(voice: Voice, text: string): void {
    if (text === "") return;
    const gap = voice === "answer" && this.endsInAnswer && !this.message ? "\n\n" : "";
    if (this.message?.voice !== voice) this.message = { voice, id: randomUUID() };
    this.endsInAnswer = voice === "answer";
    const content = { type: "text", text: gap + text };
    this.send(CHUNKS[voice], { content, messageId: this.message.id });
  }

  endMessage(): void {
    this.message = undefined;
  }

  /** The editor has shown a prompt of its own. */
  beginTurn(): void {
    this.endMessage();
    this.endsInAnswer = false;
  }

  /** A whole message. */
  say(text: string, voice: Voice = "answer"): void {
    this.endMessage();
    this.write(voice, text);
    this.endMessage();
  }

  notify(text: string): void {
    if (this.editor.showsNotices) this.send("notice", { severity: "warning", title: text });
    else this.say(text);
  }

  /** A row may be new to the editor even when its call is old, as after a resume. */
  showRow(row: Row, fallbackTitle = ""): void {
    if (this.rows.has(row.toolCallId)) return this.send("tool_call_update", row);
    this.rows.add(row.toolCallId);
    this.beginTurn();
    this.send("tool_call", { title: fallbackTitle, ...row });
  }

  /** Each update repeats the output so far, so they are spaced out. */
  addOutput(toolCallId: string, text: string): void {
    const output = this.outputs.get(toolCallId) ?? { text: "" };
    this.outputs.set(toolCallId, output);
    output.text = (output.text + text).slice(-KEPT_OUTPUT_LENGTH).replace(/^[\udc00-\udfff]/, "");
    output.timer ??= setTimeout(() => {
      output.timer = undefined;
      this.showRow({ toolCallId, status: "in_progress", content: outputContent(output.text) });
    }, OUTPUT_MS);
  }

  endOutput(toolCallId: string): void {
    clearTimeout(this.outputs.get(toolCallId)?.timer);
    this.outputs.delete(toolCallId);
  }
}
