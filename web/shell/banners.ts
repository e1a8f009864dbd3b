import { heldBack } from "../../src/protocol/trust.ts";
import { button, el, fixed, icon, keyedList, type Component } from "../dom.ts";
import type { Page } from "../page.ts";
import { confirmFolders } from "../sessions/actions.ts";
import { reviewTrust } from "../settings/trust-dialog.ts";
import { currentSession, shownFolder, type PageState } from "../state/page-state.ts";

const UNCONFIRMED =
  "This session came from an archive. No tool runs until you have confirmed its folders.";
const RESTRICTED = "This folder is restricted";
const DELETED = "This session has been deleted.";

function remedyFor(text: string, page: Page): HTMLElement | string {
  function confirm(): void {
    const session = currentSession(page.state);
    if (session) confirmFolders(page, session);
  }
  if (text === UNCONFIRMED) return button("Confirm folders", confirm);
  if (text.startsWith(RESTRICTED)) return button("Review", () => reviewTrust(page));
  return text === DELETED
    ? button("Go on in a new session", () => page.moveDraftTo(undefined))
    : "";
}

function trustProblems(state: PageState): (string | undefined)[] {
  if (!state.trust || state.trust.askedFor !== shownFolder(state)) return [];
  const { view } = state.trust;
  const why = view.hasChanged ? " again, because its config has changed" : " until you trust it";
  const question = `${RESTRICTED}${why}. Left out: ${heldBack(view)}.`;
  return [view.isAsking ? question : undefined, view.warning];
}

export function banners(page: Page): Component<PageState> {
  const banner = (text: string): Component<string> =>
    fixed(el("div", {}, icon("warning"), el("p", {}, text), remedyFor(text, page)));
  const list = keyedList(el("div", { class: "banners", "aria-live": "polite" }), String, banner);
  let listedId: string | undefined;

  function update(state: PageState): void {
    const session = currentSession(state);
    listedId = session?.id ?? listedId;
    const problems = [
      state.connectionProblem,
      state.listWarning,
      session?.needsConfirmation && UNCONFIRMED,
      !session && listedId !== undefined && listedId === state.sessionId && DELETED,
      ...trustProblems(state),
      ...(state.launch?.notices ?? []),
    ];
    list.update([...new Set(problems.flatMap((text) => text || []))]);
  }
  return { element: list.element, update };
}
