// The fixed start of every request. It is stored in the log, so that it outlives a restart, an
// edit of the rules and an upgrade, and the backend's cache stays good.
import { redact } from "../config/credentials.ts";
import type { Settings } from "../config/settings.ts";
import type { Conversation } from "../context/conversation.ts";
import { buildInstructions } from "../context/instructions.ts";
import { gatherRules, type Place } from "../context/rules.ts";
import type { Charter } from "../protocol/agents.ts";
import type { Mode } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import { shareOut } from "../tools/registry.ts";
import { specOf } from "../tools/tool.ts";
import { toolSet } from "./tool-set.ts";

export interface Setting extends Place {
  mode: Mode;
  createdAt: number;
  window: number;
  charter?: Charter;
}

export interface ChosenPrefix {
  prefix: Entry<"prefix">;
  /** What must be appended to the log before it is used. */
  toStore: Entry[];
}

export function choosePrefix(
  setting: Setting,
  settings: Settings,
  frozen: Conversation["prefixes"],
): ChosenPrefix {
  const { mode, charter, createdAt: startedAt } = setting;
  const config = settings.config(setting.primary);
  const available = toolSet(mode, config, settings.agentTypes, charter);
  const { listed: tools, deferred } = shareOut(available, config, setting.window);
  const toolNames = tools.map((tool) => tool.name);
  const known = frozen.get(mode);
  const hasSameTools =
    known?.tools.map((tool) => tool.name).join() === toolNames.join() &&
    (known.deferred ?? []).join() === deferred.join();
  // A fork is sent its parent's list, though the pipeline refuses it a few of those.
  if (known && (hasSameTools || charter?.inherits)) return { prefix: known, toStore: [] };
  const [earlier] = frozen.values();
  const { text, problems } = earlier
    ? { text: earlier.rules, problems: [] }
    : gatherRules(config.userRulesPath, setting);
  const rules = redact(text, settings.credentials.secrets());
  const instructions = buildInstructions({ ...setting, toolNames, deferred, config, startedAt });
  const prefix = {
    type: "prefix",
    mode,
    instructions,
    rules,
    tools: tools.map(specOf),
    deferred,
  } as const;
  const notices = problems.map((problem): Entry => ({
    type: "notice",
    code: "rules",
    text: problem,
  }));
  return { prefix, toStore: [prefix, ...notices] };
}
