// Calls the plugins' hooks for one turn, in the config's order. A hook that fails is passed over.
import { TimeUp } from "../../platform/async.ts";
import { field, textAt } from "../../protocol/loose.ts";
import type { Entry } from "../../protocol/records.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import type { Additions, Hooks } from "../../tools/additions.ts";
import { causeOf, type Plugin } from "./plugin.ts";
import type { HookName } from "./shape.ts";

export class TurnHooks implements Hooks {
  /** One that hangs is not waited for a second time in a turn. */
  private readonly hung = new Set<unknown>();

  constructor(
    private readonly plugins: readonly Plugin[],
    private readonly session: { sessionId: string; cwd: string },
    private readonly signal: AbortSignal,
  ) {}

  async veto(name: string, args: JsonObject): Promise<string | undefined> {
    for (const plugin of this.plugins) {
      const answer = await this.call(plugin, "beforeTool", { name, args });
      if (!field(answer, "veto")) continue;
      return `Not run: the plugin ${plugin.name} has vetoed it. ${textAt(answer, "veto") ?? ""}`.trim();
    }
    return undefined;
  }

  async reword(call: Parameters<Hooks["reword"]>[0]): Promise<string> {
    let { output } = call;
    for (const plugin of this.plugins) {
      output = textAt(await this.call(plugin, "afterTool", { ...call, output })) ?? output;
    }
    return output;
  }

  async notes({
    round,
    isSessionStart,
  }: Parameters<Additions["notes"]>[0]): Promise<Entry<"note">[]> {
    const hooks = isSessionStart
      ? (["onSessionStart", "beforeLLMCall"] as const)
      : (["beforeLLMCall"] as const);
    const notes: Entry<"note">[] = [];
    for (const hook of hooks) {
      for (const plugin of this.plugins) {
        const text = textAt(await this.call(plugin, hook, { round }))?.trim();
        if (!text) continue;
        const isOpening = hook === "onSessionStart" || undefined;
        notes.push({ type: "note", kind: "plugin", text, paths: [plugin.name], isOpening });
      }
    }
    return notes;
  }

  /** It is given a copy, so it can change nothing but through its answer. */
  private async call(plugin: Plugin, name: HookName, event: JsonObject): Promise<unknown> {
    const { session, signal } = this;
    const hook = plugin.parts?.hooks[name];
    if (!hook || this.hung.has(hook)) return undefined;
    // A call that was stopped has a result too, which must not escape the hook that rewords it.
    const limit = name === "afterTool" ? undefined : signal;
    try {
      return await plugin.callInTime(() => hook({ ...structuredClone(event), ...session }), limit);
    } catch (error) {
      if (error instanceof TimeUp) this.hung.add(hook);
      if (!limit?.aborted) {
        plugin.warn(name, `failed in ${name}, and was passed over: ${causeOf(error)}`);
      }
      return undefined;
    }
  }
}
