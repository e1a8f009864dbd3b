// What the editor's pickers choose: the mode, the model, how hard it thinks, and what asks first.
import { findProfile, type Profile } from "../../../config/models.ts";
import { approvalLevelSchema, type ApprovalLevel } from "../../../protocol/asks.ts";
import { MODE } from "../../../protocol/names.ts";
import { modeSchema, thinkingLevelSchema } from "../../../protocol/records.ts";
import { nonBlank, oneOf, type Infer, type JsonObject } from "../../../protocol/schema.ts";
import { levelsOf, ownLevelOf, withLevel } from "../../../providers/thinking.ts";
import type { SessionState } from "../../../sessions/state.ts";
import type { Change } from "./host.ts";

interface Choice {
  value: string;
  name: string;
  description?: string;
}

export const optionIdSchema = oneOf(["mode", "model", "thinking", "approvals"]);
type OptionId = Infer<typeof optionIdSchema>;

const MODES: Choice[] = [
  { value: MODE.work, name: "Work", description: "Reads, edits and runs commands" },
  { value: MODE.plan, name: "Plan", description: "Only reads, and offers a plan" },
  { value: MODE.chat, name: "Chat", description: "Has no tools" },
];
const APPROVAL_LEVELS: (Choice & { value: ApprovalLevel })[] = [
  { value: "none", name: "Run freely" },
  { value: "commands", name: "Ask for commands" },
  { value: "changes", name: "Ask for any change" },
];
const HEADINGS: Record<OptionId, { name: string; category?: string }> = {
  mode: { name: "Mode", category: "mode" },
  model: { name: "Model", category: "model" },
  thinking: { name: "Thinking", category: "thought_level" },
  approvals: { name: "Approvals" },
};

/** The current value is always among the choices, even a model that has left models.json. */
function picker(id: OptionId, currentValue: string, choices: Choice[]): JsonObject {
  const isListed = choices.some(({ value }) => value === currentValue);
  const options = isListed ? choices : [...choices, { value: currentValue, name: currentValue }];
  return { id, ...HEADINGS[id], type: "select", currentValue, options };
}

function thinkingPickers(state: SessionState, profile: Profile | undefined): JsonObject[] {
  const levels = profile ? levelsOf(profile) : [];
  if (!profile || levels.length === 0) return [];
  const choices = levels.map((level) => ({ value: level, name: `Thinking: ${level}` }));
  return [picker("thinking", ownLevelOf(withLevel(profile, state.thinking)), choices)];
}

export function configOptions(state: SessionState, profiles: readonly Profile[]): JsonObject[] {
  const models = profiles.map(({ modelKey, label }) => ({ value: modelKey, name: label }));
  return [
    picker("mode", state.mode, MODES),
    picker("model", state.modelKey, models),
    ...thinkingPickers(state, findProfile(profiles, state.modelKey)),
    picker("approvals", state.approvalLevel ?? "none", APPROVAL_LEVELS),
  ];
}

export function modeState({ mode }: SessionState): JsonObject {
  const availableModes = MODES.map(({ value, ...words }) => ({ id: value, ...words }));
  return { currentModeId: mode, availableModes };
}

export function changeFor(id: OptionId, value: unknown): Change {
  const place = [value, ["value"], {}] as const;
  switch (id) {
    case "mode":
      return { mode: modeSchema.read(...place) };
    case "model":
      return { model: nonBlank().read(...place) };
    case "thinking":
      return { thinking: thinkingLevelSchema.read(...place) };
    case "approvals":
      return { approvalLevel: approvalLevelSchema.read(...place) };
  }
}
