// A plugin's tool, as a tool of ours.
import type { Config } from "../../config/config.ts";
import { unlessAborted } from "../../platform/async.ts";
import { asObject, field, listOf, textAt } from "../../protocol/loose.ts";
import type { JsonObject } from "../../protocol/schema.ts";
import { NeedsAnswer } from "../../tools/asking.ts";
import { ToolError, type Tool, type ToolContext, type ToolOutput } from "../../tools/tool.ts";
import { adopt, Interview } from "../foreign-tool.ts";
import type { Owned } from "./collection.ts";
import { wordsOf } from "./plugin.ts";
import type { PluginTool } from "./shape.ts";

const MAX_OPTIONS = 9;

function outputOf(result: unknown): ToolOutput {
  // Data may have a field called "text" too, and must not lose its others.
  const isWrapped = Object.keys(asObject(result)).every((key) => key === "text" || key === "ok");
  const text =
    textAt(result) ?? (isWrapped ? textAt(result, "text") : undefined) ?? JSON.stringify(result);
  return { ok: field(result, "ok") !== false, text: text || "(No output.)" };
}

async function run(
  { plugin, part }: Owned<PluginTool>,
  args: JsonObject,
  context: ToolContext,
): Promise<ToolOutput> {
  const { sessionId, files, signal, audience } = context;
  const interview = new Interview(audience);
  const unanswered = new AbortController();
  /** A question with no answer yet never resolves, so no `catch` of the tool's can get round it. */
  async function ask(question: unknown, choices: unknown): Promise<unknown> {
    const options = listOf(choices).slice(0, MAX_OPTIONS).map(String);
    try {
      return interview.ask(String(question), options);
    } catch (error) {
      unanswered.abort(error);
      return new Promise(() => {});
    }
  }
  let isOver = false;
  function progress(text: unknown): void {
    if (!isOver) context.onOutput(`${String(text)}\n`);
  }
  const given = { sessionId, cwd: files.primary, signal, ask, progress };
  try {
    const result = plugin.call(() => part.run(structuredClone(args), given));
    return outputOf(await unlessAborted(unlessAborted(result, unanswered.signal), signal));
  } catch (error) {
    if (error instanceof NeedsAnswer || signal.aborted) throw error;
    throw new ToolError(`${part.name}, of the plugin ${plugin.name}, failed: ${wordsOf(error)}`);
  } finally {
    isOver = true;
  }
}

export function toolOf(owned: Owned<PluginTool>, config: Config): Tool {
  const origin = `the plugin ${owned.plugin.name}`;
  return adopt(
    { ...owned.part, origin, run: (args, context) => run(owned, args, context) },
    config,
  );
}
