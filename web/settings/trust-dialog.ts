// Shows what trusting a folder would let in, and takes the decision.
import { messageOf } from "../../src/protocol/errors.ts";
import { spelledOut } from "../../src/protocol/text.ts";
import { PROJECT_CONFIG, type TrustView } from "../../src/protocol/trust.ts";
import { button, el } from "../dom.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { shownFolder } from "../state/page-state.ts";
import { ask } from "../widgets/dialog.ts";

const STAKES =
  "A trusted folder can change br0agent's settings and have its own programs run, with all of " +
  "your power. You are asked again when its config changes.";

function contentOf({ folder, config, programs, isTrusted }: TrustView): HTMLElement[] {
  const settings = [
    el("p", {}, "From ", el("code", {}, PROJECT_CONFIG), ":"),
    el("pre", { class: "exact", tabindex: "0" }, spelledOut(JSON.stringify(config, null, 2))),
  ];
  return [
    el("p", {}, el("code", {}, folder), isTrusted ? " is trusted." : " is restricted."),
    el("p", { class: "meta" }, STAKES),
    ...(Object.keys(config).length > 0 ? settings : []),
    ...programs.map((program) =>
      el("p", {}, "Its own ", el("code", {}, program), " checks edits."),
    ),
  ];
}

function showTrust(page: Page, view: TrustView): void {
  async function decide(isTrusted: boolean): Promise<void> {
    await api.decideTrust(view, isTrusted);
    await page.poller.refresh();
  }
  const { dialog, confirm, showProblem } = ask({
    heading: "Folder trust",
    content: contentOf(view),
    confirmLabel: view.isTrusted ? "Stop trusting" : "Trust this folder",
    onConfirm: () => decide(!view.isTrusted),
  });
  const restrict = (): Promise<void> =>
    decide(false).then(
      () => dialog.close(),
      (error: unknown) => showProblem(messageOf(error)),
    );
  if (view.isAsking) confirm.before(button("Keep restricted", () => void restrict()));
}

export function reviewTrust(page: Page): void {
  const folder = shownFolder(page.state);
  if (folder) page.attempt(async () => showTrust(page, await api.trust(folder)));
}
