// What a run can ask of the user: a question of the model's, or approval for a call.
import { editDetailsSchema } from "./changes.ts";
import { array, object, oneOf, optional, string, type Infer } from "./schema.ts";

/** What asks first, where no permission rule decides. */
export const approvalLevelSchema = oneOf(["none", "commands", "changes"]);
export type ApprovalLevel = Infer<typeof approvalLevelSchema>;

export const APPROVAL = { allow: "allow", always: "always", deny: "deny" } as const;
export const PLAN_CHOICE = { start: "Start in Work mode", stay: "Keep planning" } as const;

const ruleSchema = object({ tool: string(), pattern: string() });
export type Rule = Infer<typeof ruleSchema>;

const questionFields = {
  kind: oneOf(["question", "approval"]),
  question: string(),
  options: array(string()),
  /** Markdown. */
  plan: optional(string()),
  reasons: optional(array(string())),
  command: optional(string()),
  folder: optional(string()),
  diffs: optional(array(editDetailsSchema)),
  /** What "always" would allow. */
  rules: optional(array(ruleSchema)),
};
const questionSchema = object(questionFields);
export type Question = Infer<typeof questionSchema>;

export const askSchema = object({
  askId: string(),
  callId: string(),
  ...questionFields,
  /** In a chat, these name the sub-agent that is asking. */
  agentId: optional(string()),
  agentType: optional(string()),
});
export type Ask = Infer<typeof askSchema>;

export const answerFields = { askId: string(), answer: string(), note: optional(string()) };

export const answeredSchema = object({ ask: askSchema, ...answerFields });
export type Answered = Infer<typeof answeredSchema>;
