// Works out a session's next request for one mode and model: its fixed start, its budget, its messages.
import type { Config } from "../config/config.ts";
import type { Profile } from "../config/models.ts";
import type { Settings } from "../config/settings.ts";
import { Budget } from "../context/budget.ts";
import type { Conversation } from "../context/conversation.ts";
import { fixedBytes } from "../context/fixed-text.ts";
import { systemText } from "../context/instructions.ts";
import { rememberingLast } from "../platform/memo.ts";
import { windowOf } from "../protocol/context.ts";
import type { Mode } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import type { ModelRequest } from "../providers/provider.ts";
import { withLevel } from "../providers/thinking.ts";
import type { Session } from "../sessions/session.ts";
import type { AddedTools } from "../tools/additions.ts";
import { choosePrefix, type ChosenPrefix } from "./prefix.ts";

export interface Frame extends ChosenPrefix {
  budget: Budget;
}

export class Requests {
  readonly mode: Mode;
  readonly profile: Profile;
  /** What refusals have taught this run: a size that is too large, and how the backend counts. */
  refusedBytes: number | undefined;
  refusedScale: number | undefined;
  added: AddedTools | undefined;

  constructor(
    private readonly settings: Settings,
    readonly session: Session,
    readonly conversation: Conversation,
    { mode, modelKey }: { mode: Mode; modelKey: string },
  ) {
    this.mode = mode;
    this.profile = withLevel(settings.rememberedProfile(modelKey), session.state.thinking);
  }

  /** It stores nothing, so it may be asked at any time. */
  frame(): Frame {
    const { settings, conversation, mode, profile, refusedBytes } = this;
    const { primary, learnedWindow } = this.session.state;
    const window = windowOf(profile, learnedWindow);
    const config = settings.config(primary);
    const chosen = this.choose(window, config, this.added, conversation.prefixes.get(mode));
    const budget = new Budget(
      {
        window,
        refusedBytes,
        maxOutput: profile.maxOutput,
        scale: conversation.gauge.scaleFor(profile.modelKey, this.refusedScale),
        fixedBytes: fixedBytes(chosen.prefix),
        settings: config.context,
      },
      conversation.view,
    );
    return { ...chosen, budget };
  }

  /** A prefix is chosen again only when one of these has changed. */
  private readonly choose = rememberingLast(
    (window: number, _config: Config, added?: AddedTools, _frozen?: Entry<"prefix">) => {
      const { folders, primary, createdAt, charter } = this.session.state;
      const setting = { folders, primary, createdAt, mode: this.mode, window, charter, added };
      return choosePrefix(setting, this.settings, this.conversation.prefixes);
    },
  );

  /** For the holder of the lock. */
  freeze(): Frame {
    const frame = this.frame();
    if (frame.toStore.length > 0) this.session.append(...frame.toStore);
    return frame;
  }

  /** The size of the whole request. */
  bytes({ budget }: Frame): number {
    return budget.facts.fixedBytes + this.conversation.view.bytes;
  }

  build({ prefix, budget }: Frame): ModelRequest {
    const { view } = this.conversation;
    return {
      profile: this.profile,
      sessionId: this.session.state.charter?.inherits?.cacheId ?? this.session.id,
      system: systemText(prefix),
      tools: prefix.tools,
      messages: view.messages(),
      maxOutput: budget.outputLimit(view.bytes),
    };
  }
}
