// What the user can see of a session's context, and do to it, from outside a run.
import { Editor } from "../context/editor.ts";
import { idsOf, isMarker } from "../context/groups.ts";
import { partsOf, textOf } from "../context/items.ts";
import { describeContents } from "../context/report.ts";
import type { Compression, ContextReport, EditRequest, ItemText } from "../protocol/context.ts";
import { AppError } from "../protocol/errors.ts";
import { tryParseJson } from "../protocol/schema.ts";
import { delegatedUsage } from "../sessions/members.ts";
import { isLean } from "../tools/registry.ts";
import { compact } from "./compaction.ts";
import { Requests } from "./requests.ts";
import type { SessionContext } from "./services.ts";

export class ContextDesk {
  private readonly requests: Requests;

  constructor(private readonly context: SessionContext) {
    const { services, session, conversation } = context;
    this.requests = new Requests(services.settings, session, conversation, session.state);
  }

  report(query?: string): ContextReport {
    const { session, conversation, profile } = this.requests;
    const { prefix, budget } = this.requests.frame();
    return {
      window: budget.window,
      claimedWindow: profile.contextLength,
      compactAt: budget.threshold,
      mode: budget.facts.settings.mode,
      isLean: isLean(budget.window),
      usage: session.state.usage,
      delegated: delegatedUsage(session.state.agents),
      ...describeContents(conversation, prefix, budget, query),
    };
  }

  itemText(id: number): ItemText {
    const part = partsOf(this.requests.conversation).find(({ whole }) => whole.id === id);
    if (!part) throw new AppError("not_found", "This session's context has no item with that id.");
    const [text, shown] = [textOf(part.whole), part.shown && textOf(part.shown)];
    return { text, shown: shown === text ? undefined : shown };
  }

  /** The last request is known only to the process that sent it. Otherwise the next is given. */
  async requestBody(wantsNext: boolean): Promise<{ wasSent: boolean; body: unknown }> {
    const { services, lastRequest } = this.context;
    const sent = wantsNext ? undefined : lastRequest.current;
    const request = sent ?? this.requests.build(this.requests.frame());
    return { wasSent: sent !== undefined, body: tryParseJson(await services.client.show(request)) };
  }

  async edit(request: EditRequest): Promise<{ seq: number; tokens: number }> {
    const { session, conversation } = this.requests;
    return session.write(async () => {
      const edit = new Editor(conversation, this.requests.frame().budget, "user").prepare(request);
      const seq = session.append(edit);
      await session.sync();
      return { seq, tokens: edit.tokens };
    });
  }

  /** For the holder of the lock, while nothing runs. */
  async compress(signal: AbortSignal): Promise<Compression> {
    const { requests } = this;
    const groups = requests.conversation.view.shown.filter((group) => !isMarker(group));
    const { divider, problem } = await compact(this.context.services, requests, {
      trigger: "request",
      signal,
    });
    if (problem && !divider && !signal.aborted) {
      throw new AppError("summary_failed", `Nothing was compacted. ${problem}`);
    }
    const touched = new Set([...(divider?.hidden ?? []), ...(divider?.masked ?? [])]);
    const compacted = groups.filter((group) => idsOf(group).some((id) => touched.has(id))).length;
    const tokens = requests.frame().budget.requestTokens(requests.conversation.view.bytes);
    return { ok: true, compacted, kept: groups.length - compacted, groups: groups.length, tokens };
  }
}
