// The fixed start of every request. It is stored in the log, so that it outlives a restart, an
// edit of the rules and an upgrade, and the backend's cache stays good.
import { isDeepStrictEqual } from "node:util";
import { redact } from "../config/credentials.ts";
import type { Settings } from "../config/settings.ts";
import type { Conversation } from "../context/conversation.ts";
import { buildInstructions } from "../context/instructions.ts";
import { gatherRules, type Place } from "../context/rules.ts";
import type { Charter } from "../protocol/agents.ts";
import { TOOL, type Mode } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import { NO_ADDITIONS, type AddedTools } from "../tools/additions.ts";
import { findTool, shareOut } from "../tools/registry.ts";
import { specOf, type Tool } from "../tools/tool.ts";
import { allowed } from "./added-tools.ts";
import { skillsForPrompt } from "./skills.ts";
import { toolSet } from "./tool-set.ts";

export interface Setting extends Place {
  mode: Mode;
  createdAt: number;
  window: number;
  charter?: Charter;
  /** Known only during a run. Outside one, the frozen prefix is taken to have the right ones. */
  added?: AddedTools;
}

export interface ChosenPrefix {
  prefix: Entry<"prefix">;
  /** What must be appended to the log before it is used. */
  toStore: Entry[];
}

/** Our own tools keep their frozen wording. A plugin's or a server's may take other arguments by now. */
function hasOutdatedTool(known: Entry<"prefix"> | undefined, tools: readonly Tool[]): boolean {
  const asStored = (spec: object = {}): unknown => JSON.parse(JSON.stringify(spec));
  return tools.some(
    (tool, index) =>
      tool.origin && !isDeepStrictEqual(asStored(specOf(tool)), asStored(known?.tools[index])),
  );
}

export function choosePrefix(
  setting: Setting,
  settings: Settings,
  frozen: Conversation["prefixes"],
): ChosenPrefix {
  const { mode, charter, createdAt: startedAt } = setting;
  const config = settings.config(setting.primary);
  const added = allowed(setting.added ?? NO_ADDITIONS, { mode, config, charter });
  const available = [...toolSet(mode, config, settings.agentTypes, charter), ...added.tools];
  const { listed: tools, deferred: named } = shareOut(available, config, setting.window);
  const deferred = [...named, ...added.families];
  const toolNames = tools.map((tool) => tool.name);
  const known = frozen.get(mode);
  const joined = (names: readonly string[] = []): string =>
    (setting.added ? names : names.filter((name) => findTool(name))).join();
  const hasSameTools =
    joined(known?.tools.map((tool) => tool.name)) === toolNames.join() &&
    joined(known?.deferred) === deferred.join() &&
    !hasOutdatedTool(known, tools);
  // A fork is sent its parent's list, though the pipeline refuses it a few of those.
  if (known && (hasSameTools || charter?.inherits)) return { prefix: known, toStore: [] };
  const [earlier] = frozen.values();
  const { text, problems } = earlier
    ? { text: earlier.rules, problems: [] }
    : gatherRules(config.userRulesPath, setting);
  const rules = redact(text, settings.credentials.secrets());
  const hasSkills = available.some(({ name }) => name === TOOL.skill);
  const skills = hasSkills ? skillsForPrompt(setting, setting.window, settings) : "";
  const instructions = buildInstructions({
    ...setting,
    toolNames,
    deferred,
    config,
    startedAt,
    skills,
  });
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
