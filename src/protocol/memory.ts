// A project's facts, skills and proposals, as clients read them.
import { array, boolean, object, oneOf, optional, string, type Infer } from "./schema.ts";

export const MAX_FACT_LENGTH = 500;

export const proposalFields = {
  id: string(),
  /** The session that it was drawn from. */
  sessionId: string(),
  /** The fact, or the whole SKILL.md. */
  text: string(),
};

const proposalSchema = object({
  ...proposalFields,
  skill: optional(object({ name: string(), path: string(), patch: string() })),
});
export type Proposal = Infer<typeof proposalSchema>;

const skillSchema = object({
  name: string(),
  description: string(),
  path: string(),
  source: oneOf(["project", "user"]),
});

export const memoryViewSchema = object({
  project: string(),
  /** Of facts.md. */
  path: string(),
  facts: array(string()),
  skills: array(skillSchema),
  proposals: array(proposalSchema),
  isLearning: boolean(),
  warnings: array(string()),
});
export type MemoryView = Infer<typeof memoryViewSchema>;
