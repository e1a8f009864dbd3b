// Above the composer: the question or approval that the run is waiting for. It never takes the focus.
import { APPROVAL, type Ask } from "../../src/protocol/asks.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { spelledOut } from "../../src/protocol/text.ts";
import { focusComposer } from "../composer/focus.ts";
import { button, el, fixed, keyedList, showText, singleClick, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import type { PageState } from "../state/page-state.ts";
import { subjectOf } from "./subject.ts";

type Reply = (answer: string, note?: string) => void;

function textForm(
  name: string,
  action: string,
  onSubmit: (text: string) => void,
  ...before: HTMLElement[]
): HTMLElement {
  const input = el("input", { type: "text", "aria-label": name, placeholder: name });
  const form = el("form", { class: "actions" }, ...before, input, el("button", {}, action));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit(input.value.trim());
  });
  return form;
}

/** An option's number stands for the option. */
function questionControls({ options }: Ask, reply: Reply): HTMLElement[] {
  const choices = options.map((option, index) => {
    const choice = button(
      "",
      singleClick(() => reply(option)),
    );
    choice.append(el("span", { class: "meta" }, `${index + 1}`), " ", el("span", {}, option));
    return choice;
  });
  const form = textForm("Your answer", "Answer", (text) => {
    const numbered = /^\d$/.test(text) && !options.includes(text) && options[Number(text) - 1];
    if (text !== "") reply(numbered || text);
  });
  return [el("div", { class: "answers" }, ...choices), form];
}

function approvalControls({ reasons = [], folder, rules }: Ask, reply: Reply): HTMLElement[] {
  const place = folder ? `In ${folder}. ` : "";
  const why = spelledOut(`${place}Approval is needed for ${reasons.join(", and for ")}.`);
  const allow = button(
    "Allow once",
    singleClick(() => reply(APPROVAL.allow)),
    { class: "primary" },
  );
  const always = button(
    "Always allow",
    singleClick(() => reply(APPROVAL.always)),
  );
  const deny = (note: string): void => reply(APPROVAL.deny, note);
  const named = rules?.map(({ tool, pattern }) => `${tool} “${spelledOut(pattern)}”`).join(", ");
  const rule = el("p", { class: "meta" });
  showText(rule, named && `Always saves a rule for all projects in config.json: allow ${named}.`);
  always.hidden = !rules;
  return [
    el("p", { class: "meta" }, why),
    rule,
    textForm("Note with a denial", "Deny", deny, allow, always),
  ];
}

function card(page: Page, ask: Ask): HTMLElement {
  const sessionId = ask.agentId ?? page.state.sessionId ?? "";
  const agent = page.state.team?.agents.find(({ id }) => id === ask.agentId);
  const asker = agent
    ? [el("p", { class: "title meta" }, el("strong", {}, agent.agentType), ` ${agent.task}`)]
    : [];
  const problem = el("p", { class: "callout error", role: "alert", hidden: "" });
  let isSending = false;
  function reply(answer: string, note?: string): void {
    if (isSending) return;
    isSending = true;
    api.answer(sessionId, ask.askId, answer, note).then(
      () => focusComposer(page),
      (error: unknown) => {
        isSending = false;
        showText(problem, messageOf(error));
      },
    );
  }
  const isApproval = ask.kind === "approval";
  const heading = ask.command === undefined ? spelledOut(ask.question) : "Run this command?";
  const subject = el(
    "div",
    { class: "subject", tabindex: "0" },
    el("h2", {}, isApproval ? heading : ask.question),
    ...subjectOf(page, ask),
  );
  const controls = isApproval ? approvalControls(ask, reply) : questionControls(ask, reply);
  const name = (isApproval ? "Approval" : "Question") + (agent ? ` for ${agent.agentType}` : "");
  return el(
    "section",
    { class: "ask", "aria-label": name },
    ...asker,
    subject,
    ...controls,
    problem,
  );
}

/** The run's own, and those of its sub-agents. */
export function askCards(page: Page): Component<PageState> {
  const list = keyedList<Ask>(
    el("div", { class: "asks" }),
    ({ askId }) => askId,
    (ask) => fixed(card(page, ask)),
  );
  function update({ transcript, team }: PageState): void {
    const asks = [transcript.run, ...(team?.agents ?? [])].flatMap((asker) => asker?.ask ?? []);
    list.update(asks);
  }
  return { element: list.element, update };
}
