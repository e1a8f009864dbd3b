import type { ScriptedModel } from "../model/scripted-model.ts";

/** What the user last said to the model, as text or as parts. */
export function lastPrompt({ model }: { model: ScriptedModel }) {
  return model.requests.at(-1)!.body.messages.findLast(({ role }) => role === "user")!
    .content as string;
}

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==",
  "base64",
);

/** The tools that a request only names, as the contract has it. */
export const DEFERRED = `plan_exit apply_patch pty repl lsp agent_status agent_message agent_wait
  agent_stop board reserve_files session_search memory skill skill_write artifact`.split(/\s+/);
