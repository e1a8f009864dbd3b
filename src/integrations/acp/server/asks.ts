// Puts a run's approval or question to the editor's user, in the best way that the editor offers.
import { APPROVAL, PLAN_CHOICE, type Ask } from "../../../protocol/asks.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { textAt } from "../../../protocol/loose.ts";
import type { JsonObject } from "../../../protocol/schema.ts";
import { clip, oneLine } from "../../../protocol/text.ts";
import { requestPermission, type Option } from "./permission.ts";
import { askedText, askRow } from "./tool-calls.ts";
import type { View } from "./view.ts";

/** With "in chat" the turn ends, and the next message is the answer. */
export type Reply = { answer: string } | "in chat" | "stop";

const LEFT_OPEN: Option = { optionId: "decide", name: "Let the agent decide", kind: "allow_once" };
const IN_CHAT: Option = { optionId: "chat", name: "Answer in the chat", kind: "reject_once" };
const DECLINED = "I would rather not say. Decide for yourself, and say what you chose.";
const MAX_CAUSE_LENGTH = 200;

function approvalOptions({ options, rules = [] }: Ask): Option[] {
  const scope = rules.map(({ tool, pattern }) => `${tool}: ${pattern}`).join(", ");
  const all: Option[] = [
    { optionId: APPROVAL.allow, name: "Allow", kind: "allow_once" },
    { optionId: APPROVAL.always, name: `Always allow ${scope}`, kind: "allow_always" },
    { optionId: APPROVAL.deny, name: "Deny", kind: "reject_once" },
  ];
  return all.filter(({ optionId }) => options.includes(optionId));
}

function questionOptions({ options, plan }: Ask): Option[] {
  const choices = options.map((name, index): Option => {
    const isRefusal = plan !== undefined && name === PLAN_CHOICE.stay;
    return { optionId: String(index), name, kind: isRefusal ? "reject_once" : "allow_once" };
  });
  // An editor that approves by itself takes the first, which must not pass for the user's choice.
  return plan === undefined ? [LEFT_OPEN, ...choices, IN_CHAT] : choices;
}

async function askToPick(view: View, ask: Ask, signal: AbortSignal): Promise<Reply> {
  const isApproval = ask.kind === "approval";
  const options = isApproval ? approvalOptions(ask) : questionOptions(ask);
  const row = askRow(ask, view.session.state.primary);
  const optionId = await requestPermission(view, row, options, signal);
  if (optionId === undefined) return "stop";
  if (optionId === LEFT_OPEN.optionId) return { answer: DECLINED };
  const answer = isApproval ? optionId : ask.options[Number(optionId)];
  return answer === undefined ? "in chat" : { answer };
}

function formFor({ options }: Ask): JsonObject {
  if (options.length === 0) {
    const answer = { type: "string", title: "Answer" };
    return { type: "object", properties: { answer }, required: ["answer"] };
  }
  const choice = { type: "string", title: "Choose", enum: options };
  const answer = { type: "string", title: "Or answer in your own words" };
  return { type: "object", properties: { choice, answer } };
}

async function askInForm(view: View, ask: Ask, signal: AbortSignal): Promise<Reply> {
  const form = { mode: "form", message: askedText(ask), requestedSchema: formFor(ask) };
  const params = { sessionId: view.session.id, ...form };
  const reply = await view.editor.request("elicitation/create", params, signal);
  const action = textAt(reply, "action");
  if (action === "decline") return { answer: DECLINED };
  const parts = ["choice", "answer"].map((key) => textAt(reply, "content", key)?.trim());
  const answer = parts.filter(Boolean).join("\n");
  return action === "accept" && answer !== "" ? { answer } : "in chat";
}

/** An editor that fails to ask has approved nothing. Rejects only when the signal aborts. */
export async function putAsk(view: View, ask: Ask, signal: AbortSignal): Promise<Reply> {
  const isQuestion = ask.kind === "question";
  const fitsForm = isQuestion && ask.plan === undefined && view.editor.showsForms;
  if (!fitsForm && ask.options.length === 0) return "in chat";
  try {
    return await (fitsForm ? askInForm : askToPick)(view, ask, signal);
  } catch (error) {
    signal.throwIfAborted();
    const cause = clip(oneLine(messageOf(error)), MAX_CAUSE_LENGTH);
    const outcome = isQuestion ? "" : ", so the call was denied";
    view.transcript.notify(`${view.editor.name} could not ask you (${cause})${outcome}.`);
    return isQuestion ? "in chat" : { answer: APPROVAL.deny };
  }
}

export function describeWait(ask: Ask): string {
  if (ask.kind === "approval") {
    return `This session waits for your approval: ${askedText(ask)}\n\nType /continue to decide, or /stop.`;
  }
  const options = ask.options.map((option) => `- ${option}`).join("\n");
  const parts = [ask.plan, askedText(ask), options, "*Your next message is the answer.*"];
  return parts.filter(Boolean).join("\n\n");
}
