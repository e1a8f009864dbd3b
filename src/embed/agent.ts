// `createAgent`: one session, driven by another program. index.d.ts has its public types.
import type { Agent, AgentEvent } from "../../index.d.ts";
import { App } from "../app.ts";
import { Plugin } from "../integrations/plugins/plugin.ts";
import { lazy, Mutex, unlessAborted } from "../platform/async.ts";
import type { Ask } from "../protocol/asks.ts";
import { AppError } from "../protocol/errors.ts";
import type { SessionEvent } from "../protocol/events.ts";
import type { Session } from "../sessions/session.ts";
import { readOptions, type Options } from "./options.ts";
import { checkToolNames } from "./tool-names.ts";

/** The last agent to close ends what they all shared, such as language servers. */
let openCount = 0;

/** A copy, as a client of the server would get it. */
function published(event: SessionEvent, sessionId: string): AgentEvent {
  const isNamed = event.type === "prompt" || event.type === "done";
  return JSON.parse(JSON.stringify(isNamed ? { ...event, sessionId } : event)) as AgentEvent;
}

class EmbeddedAgent {
  private readonly runs = new Mutex();
  /** Of each run that has been asked for, and has not ended. */
  private readonly controllers = new Set<AbortController>();
  private closing: Promise<void> | undefined;
  private session: Session | undefined;
  private readonly app = lazy(async () => {
    const { onAsk, overrides, ownTools } = this.options;
    const audience = { approvesAll: false, hasUser: onAsk !== undefined, hasPage: false };
    const app = await App.open({ files: {}, environment: process.env, overrides, ...audience });
    const plugin = new Plugin("createAgent");
    if (ownTools.length > 0) {
      (await app.extensions()).ownTools = ownTools.map((part) => ({ plugin, part }));
    }
    openCount++;
    return app;
  });

  constructor(private readonly options: Options) {}

  async *run(prompt: unknown): AsyncGenerator<AgentEvent> {
    if (typeof prompt !== "string" || prompt.trim() === "") {
      throw new TypeError("run needs a prompt.");
    }
    if (this.closing) throw new AppError("shutting_down", "This agent has been closed.");
    const controller = new AbortController();
    const events: AgentEvent[] = [];
    let wake = (): void => {};
    function emit(event: AgentEvent): void {
      events.push(event);
      wake();
    }
    this.controllers.add(controller);
    const ended = this.runs.run(() => this.perform(prompt, emit, controller.signal));
    const settled = ended
      .catch(() => {})
      .then(() => {
        this.controllers.delete(controller);
        wake();
      });
    try {
      while (events.length > 0 || this.controllers.has(controller)) {
        if (events.length > 0) yield* events.splice(0);
        else await new Promise<void>((resolve) => (wake = resolve));
      }
      await ended;
    } finally {
      controller.abort();
      await settled;
    }
  }

  async cancel(): Promise<void> {
    for (const controller of this.controllers) controller.abort();
    await this.runs.run(async () => {});
  }

  close(): Promise<void> {
    this.closing ??= this.cancel().then(async () => {
      const app = this.app.isLoaded ? await this.app().catch(() => undefined) : undefined;
      await app?.close({ isAlone: --openCount === 0 });
    });
    return this.closing;
  }

  /** It ends when the sub-agents have too, and nothing waits for an answer. */
  private async perform(
    message: string,
    emit: (event: AgentEvent) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { cwd, model, mode } = this.options;
    const app = await this.app();
    await checkToolNames(app, this.options, signal).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    // A prompt that was stored now would reach the model with the next run.
    if (signal.aborted) return;
    const session = (this.session ??= app.createSession({ primary: cwd, model, mode }));
    const answers: Promise<void>[] = [];
    const failed = new AbortController();
    const stopListening = session.feed.listen((event) => {
      emit(published(event, session.id));
      if (event.type !== "ask") return;
      answers.push(this.answer(app, session, event).catch((error: unknown) => failed.abort(error)));
    });
    async function finish(): Promise<void> {
      await app.whenIdle();
      while (answers.length > 0) {
        await answers.shift();
        await app.whenIdle();
      }
    }
    try {
      await app.chat({ sessionId: session.id, message });
      await unlessAborted(unlessAborted(finish(), failed.signal), signal);
    } catch (error) {
      await app.cancel(session.id);
      await app.whenIdle();
      if (!signal.aborted) throw error;
    } finally {
      stopListening();
    }
  }

  private async answer(app: App, session: Session, ask: Ask): Promise<void> {
    const answer = await this.options.onAsk?.(structuredClone(ask));
    if (typeof answer !== "string" || answer === "") throw new TypeError("onAsk must give a text.");
    await app.answer(session.id, { askId: ask.askId, answer }).catch((error: unknown) => {
      // Whoever asked may have been stopped meanwhile.
      if (!(error instanceof AppError && error.code === "not_asked")) throw error;
    });
  }
}

export function createAgent(options: unknown = {}): Agent {
  const agent = new EmbeddedAgent(readOptions(options));
  return {
    run: (prompt) => agent.run(prompt),
    cancel: () => agent.cancel(),
    close: () => agent.close(),
  };
}
