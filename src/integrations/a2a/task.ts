// One A2A task as it stands, pieced together from whatever the server has said of it.
import { field, listOf, textAt } from "../../protocol/loose.ts";
import { isObject } from "../../protocol/schema.ts";
import type { Errand } from "../remote/errand.ts";

const NEEDS_INPUT = "TASK_STATE_INPUT_REQUIRED";
const COMPLETED = "TASK_STATE_COMPLETED";
const SHORTFALLS = new Map([
  ["TASK_STATE_FAILED", "it could not do the task"],
  ["TASK_STATE_CANCELED", "it cancelled the task"],
  ["TASK_STATE_REJECTED", "it refused the task"],
  ["TASK_STATE_AUTH_REQUIRED", "it wants you to sign in"],
]);
const UNFINISHED =
  "[It has NOT finished: it needs an answer to this, which a message to it gives.]";

function textOfPart(part: unknown): string {
  const [text, url, data] = [textAt(part, "text"), textAt(part, "url"), field(part, "data")];
  if (text !== undefined) return text;
  if (data !== undefined) return `\n${JSON.stringify(data)}\n`;
  const name = textAt(part, "filename") || textAt(part, "mediaType") || "unnamed";
  return `\n[A file, ${name}${url ? `, at ${url}` : ", left out"}]\n`;
}

function textOf(holder: unknown): string {
  return listOf(field(holder, "parts")).map(textOfPart).join("");
}

export class Task {
  id: string | undefined;
  private contextId: string | undefined;
  private state = "";
  private statusText = "";
  private readonly artifacts = new Map<string, string>();
  private readonly progress: string[] = [];
  private savedThread = "";

  constructor(private readonly errand: Errand) {}

  get hasBegun(): boolean {
    return this.state !== "";
  }

  get hasEnded(): boolean {
    return this.state === COMPLETED || SHORTFALLS.has(this.state);
  }

  /** It can go no further without us. */
  get isAtRest(): boolean {
    return this.hasEnded || this.state === NEEDS_INPUT;
  }

  /** Gives whether that was the last to expect. */
  take(event: unknown): boolean {
    const { task, message, statusUpdate, artifactUpdate } = isObject(event) ? event : {};
    const news = task ?? message ?? statusUpdate ?? artifactUpdate;
    if (!isObject(news)) throw new Error("what it sends is not A2A 1.0");
    this.id = textAt(news, task ? "id" : "taskId") || this.id;
    this.contextId = textAt(news, "contextId") || this.contextId;
    for (const artifact of listOf(news.artifacts ?? news.artifact)) {
      this.takeArtifact(artifact, news.append === true);
    }
    if (message) this.takeStatus({ state: COMPLETED, message });
    else if (news.status) this.takeStatus(news.status);
    // A task that is asked about again and again may be the same each time.
    if (!task) this.errand.heard();
    this.saveThread();
    // The stream of a task that is carried on opens with that task as it was left.
    const mayBeStale = task !== undefined && this.id === this.errand.thread?.taskId;
    return mayBeStale ? this.hasEnded : this.isAtRest;
  }

  /** Makes its answer the report, or throws why there is none. */
  conclude(): void {
    const { state, statusText } = this;
    const shortfall = SHORTFALLS.get(state);
    if (shortfall) throw new Error(statusText ? `${shortfall} (${statusText})` : shortfall);
    const results = [...this.artifacts.values()];
    const question = state === NEEDS_INPUT ? [UNFINISHED] : [];
    const texts = [...results, ...question, results.includes(statusText) ? "" : statusText];
    const said = texts.filter(Boolean);
    // Some agents answer while they are working, and then complete the task without a word.
    this.errand.recorder.restate((said.length > 0 ? said : this.progress).join("\n\n"));
  }

  private takeStatus(status: unknown): void {
    const [state, text] = [textAt(status, "state") ?? "", textOf(field(status, "message"))];
    if (state === this.state && text === this.statusText) return;
    this.state = state;
    this.statusText = text;
    this.errand.heard();
    if (!text || this.isAtRest) return;
    this.progress.push(text);
    this.errand.recorder.think(`${text}\n\n`);
  }

  private takeArtifact(artifact: unknown, isAppended: boolean): void {
    const [id, text] = [textAt(artifact, "artifactId") ?? "", textOf(artifact)];
    const before = this.artifacts.get(id);
    if (!isAppended && text === before) return;
    this.errand.heard();
    const gap = before === undefined && this.artifacts.size > 0 ? "\n\n" : "";
    this.artifacts.set(id, isAppended ? (before ?? "") + text : text);
    const known = !isAppended && before && text.startsWith(before) ? before.length : 0;
    this.errand.recorder.say(gap + text.slice(known));
  }

  /** Only a task that waits for input can be carried on. After any other, a new one is begun. */
  private saveThread(): void {
    const thread = {
      contextId: this.contextId,
      taskId: this.state === NEEDS_INPUT ? this.id : undefined,
    };
    const text = JSON.stringify(thread);
    if (this.contextId && text !== this.savedThread) this.errand.remember(thread);
    this.savedThread = text;
  }
}
