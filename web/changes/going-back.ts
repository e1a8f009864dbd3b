// Undo, revert, rewrite and redo, as the page offers them.
import type { Outcome } from "../../src/protocol/changes.ts";
import { plural } from "../../src/protocol/text.ts";
import { focusComposer } from "../composer/focus.ts";
import { el } from "../dom.ts";
import type { Page } from "../page.ts";
import { api, ApiError, type ConflictChoice, type GoingBack, type Restore } from "../server/api.ts";
import { typedForm, type Prompt } from "../state/draft.ts";
import { currentChoices } from "../state/page-state.ts";
import { ask } from "../widgets/dialog.ts";
import { planView } from "./plan-view.ts";
import { conflictChoice, showPreview } from "./preview.ts";

const CHAT_ONLY = "The conversation is cut before this prompt. The files stay as they are.";
const BOTH =
  "This turn and all later ones go back, and the conversation is cut before this prompt.";

/** A rewritten prompt outlives its dialog, so that an Esc loses nothing. */
const rewrites = new Map<string, string>();

/** The transcript tells of what was done. This tells of what was not. */
function reportRest(page: Page, outcome: Outcome | undefined, choice: ConflictChoice): void {
  const kept = choice === "keep" ? (outcome?.conflicts.length ?? 0) : 0;
  if (kept > 0) {
    page.tell(
      `${plural(kept, "file")} with other work stayed as ${kept === 1 ? "it was" : "they were"}.`,
    );
  }
}

/** Tries with no choice made, and asks for one if the server finds a conflict. */
export function withConflictsAsked(
  page: Page,
  heading: string,
  run: (choice: ConflictChoice) => Promise<Outcome | undefined>,
): void {
  page.attempt(async () => {
    try {
      await run(undefined);
    } catch (error) {
      if (!(error instanceof ApiError) || !error.conflicts?.length) throw error;
      let choice: ConflictChoice = "keep";
      const listed = planView({ files: [], conflicts: error.conflicts, gaps: [] });
      const content = [...listed, conflictChoice((picked) => (choice = picked))];
      const onConfirm = async (): Promise<void> => reportRest(page, await run(choice), choice);
      ask({ heading, content, confirmLabel: "Go on", isWide: true, onConfirm });
    }
  });
}

export function revert(
  page: Page,
  sessionId: string,
  turn: number | undefined,
  part: Restore,
): void {
  withConflictsAsked(page, "Revert", (conflicts) =>
    api.restore(sessionId, turn, { ...part, conflicts }),
  );
}

export function redo(page: Page): void {
  const { sessionId = "", history, transcript } = page.state;
  const seq = history?.redoSeq;
  if (seq === undefined) return;
  const since = transcript.stored.filter((event) => (event.seq ?? 0) >= seq);
  const laterTurns = since.filter(({ type }) => type === "prompt").length;
  const run = (): void =>
    withConflictsAsked(page, "Redo", (conflicts) => api.redo(sessionId, seq, conflicts));
  if (since[0]?.type === "restore" || laterTurns === 0) return run();
  const loss = `${plural(laterTurns, "turn")} made since will go back.`;
  const content = [el("p", {}, `${loss} The earlier conversation and its files return.`)];
  ask({ heading: "Redo", content, confirmLabel: "Redo", onConfirm: run });
}

export function undoTurn(page: Page, turn: number, promptSeq: number): void {
  const { sessionId: id = "", transcript } = page.state;
  const prompt = transcript.stored.find((event) => event.seq === promptSeq);
  async function run({ scope, conflicts }: GoingBack): Promise<void> {
    const outcome = await (scope === "files"
      ? api.restore(id, turn, { conflicts })
      : api.rewind(id, promptSeq, { scope, conflicts }));
    reportRest(page, outcome, conflicts);
    if (scope === "files" || prompt?.type !== "prompt") return;
    page.editDraft(id, (draft) => ({ ...draft, text: draft.text || typedForm(prompt) }));
  }
  showPreview({
    heading: `Undo turn ${turn}`,
    confirmLabel: "Undo",
    content: [],
    scope: "files",
    explanations: {
      both: BOTH,
      chat: CHAT_ONLY,
      files: "This turn's changes alone go back. The model is told at your next prompt.",
    },
    plan: (scope) =>
      scope === "files" ? api.planRestore(id, turn) : api.planRewind(id, promptSeq),
    run,
  });
}

export function editPrompt(page: Page, { seq, text, isCommand }: Prompt): void {
  const { sessionId = "" } = page.state;
  const choices = currentChoices(page.state);
  const key = `${sessionId} ${seq}`;
  const input = el("textarea", { rows: "4", required: "", "aria-label": "Prompt" });
  input.value = rewrites.get(key) ?? text;
  input.addEventListener("input", () => rewrites.set(key, input.value));
  async function run(choice: GoingBack): Promise<void> {
    const prompt = {
      message: input.value,
      isCommand,
      editSeq: seq,
      ...choice,
      ...choices,
    };
    reportRest(page, (await api.chat({ sessionId }, prompt)).rewind, choice.conflicts);
    rewrites.delete(key);
    setTimeout(() => focusComposer(page));
  }
  input.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (key === "Enter" && (ctrlKey || metaKey)) {
      input.form?.querySelector<HTMLElement>(".primary")?.click();
    }
  });
  showPreview({
    heading: "Edit prompt",
    confirmLabel: "Go back and run",
    content: [input],
    scope: "both",
    explanations: {
      both: BOTH,
      chat: CHAT_ONLY,
      files: "The files of this turn and all later ones go back. The conversation goes on.",
    },
    plan: () => api.planRewind(sessionId, seq),
    run,
  });
  input.setSelectionRange(input.value.length, input.value.length);
}
