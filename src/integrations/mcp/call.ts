// One call of a server's tool. A run that waits for the user holds nothing, so a call in which the
// server has asked something is kept here, and is taken up again rather than made twice.
import { unlessAborted } from "../../platform/async.ts";
import { field, textAt } from "../../protocol/loose.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import { NeedsAnswer } from "../../tools/asking.ts";
import { ToolError, type ToolContext } from "../../tools/tool.ts";
import { Interview } from "../foreign-tool.ts";
import { fillIn } from "./forms.ts";
import type { Server } from "./server.ts";

const MAX_WAIT_MS = 30 * 60_000;
const CHECK_EVERY_MS = 500;
const PROGRESS_EVERY_MS = 100;
const MAX_PROGRESS_LENGTH = 200;

interface Form {
  params: unknown;
  answer(result: JsonObject): void;
}

function describeProgress(params: unknown): string {
  const counts = [field(params, "progress"), field(params, "total")].filter(Number.isFinite);
  const words = `${counts.join("/")} ${textAt(params, "message") ?? ""}`;
  return `${clip(oneLine(words), MAX_PROGRESS_LENGTH)}\n`;
}

class Call {
  readonly controller = new AbortController();
  checks: NodeJS.Timeout | undefined;
  private readonly result: Promise<{ result: unknown }>;
  private readonly forms: Form[] = [];
  /** The answers that have gone into earlier forms. */
  private spent: string[] = [];
  private onForm = (): void => {};
  private progressAt = -Infinity;

  constructor(
    private readonly server: Server,
    params: JsonObject,
    private context: ToolContext,
  ) {
    const asked = server.request("tools/call", params, {
      signal: this.controller.signal,
      onProgress: (news) => this.showProgress(news),
      onForm: (form) =>
        new Promise((answer) => {
          this.forms.push({ params: form, answer });
          this.onForm();
        }),
    });
    this.result = asked.then((result) => ({ result }));
    // It may fail while nobody waits for it. Whoever takes it up hears of that.
    this.result.catch(() => {});
  }

  async follow(context: ToolContext): Promise<unknown> {
    this.context = context;
    for (;;) {
      for (let [form] = this.forms; form; [form] = this.forms) {
        const interview = new Interview(context.audience, [...this.spent]);
        form.answer(fillIn(this.server.name, form.params, interview));
        this.spent = interview.spent;
        this.forms.shift();
      }
      const asked = new Promise<void>((resolve) => (this.onForm = resolve));
      const outcome = await unlessAborted(Promise.race([this.result, asked]), context.signal);
      if (outcome) return outcome.result;
    }
  }

  abandon(): void {
    this.controller.abort();
    for (const form of this.forms.splice(0)) form.answer({ action: "cancel" });
  }

  private showProgress(news: unknown): void {
    if (performance.now() - this.progressAt < PROGRESS_EVERY_MS) return;
    this.progressAt = performance.now();
    this.context.onOutput(describeProgress(news));
  }
}

export class Calls {
  /** By session, of which only one call can be waiting. */
  private readonly waiting = new Map<string, Call>();

  constructor(private readonly hasRun: (sessionId: string) => Promise<boolean>) {}

  async make(server: Server, params: JsonObject, context: ToolContext): Promise<unknown> {
    const { sessionId, audience } = context;
    const earlier = this.take(sessionId);
    const hasAsked = audience.answers.some(({ ask }) => ask.kind === "question");
    if (!hasAsked) earlier?.abandon();
    const call = hasAsked ? earlier : new Call(server, params, context);
    if (!call) {
      throw new ToolError(`The MCP server "${server.name}" is no longer waiting for that answer.`);
    }
    try {
      return await call.follow(context);
    } catch (error) {
      if (error instanceof NeedsAnswer) this.keep(sessionId, call);
      else call.abandon();
      throw error;
    }
  }

  /** A run that is stopped while it waits has no signal to abort, so its session is looked at. */
  private keep(sessionId: string, call: Call): void {
    const endsAt = performance.now() + MAX_WAIT_MS;
    const check = async (): Promise<void> => {
      const isWanted = performance.now() < endsAt && (await this.hasRun(sessionId));
      if (!isWanted && this.waiting.get(sessionId) === call) this.take(sessionId)?.abandon();
    };
    this.waiting.set(sessionId, call);
    call.checks = setInterval(() => void check(), CHECK_EVERY_MS).unref();
  }

  private take(sessionId: string): Call | undefined {
    const call = this.waiting.get(sessionId);
    this.waiting.delete(sessionId);
    clearInterval(call?.checks);
    return call;
  }
}
