// The screens that most visits never open. Each is fetched when it is first asked for.
import type { Page } from "../page.ts";
import { OFFLINE } from "../server/api.ts";

const STALE = "This page is older than the br0agent that serves it. Reload it.";

/** A browser never tries a failed import again, so none is tried while the server is away. */
function fetched(load: () => Promise<(page: Page) => void>): (page: Page) => void {
  let open: ((page: Page) => void) | undefined;
  return (page) => {
    if (open) return open(page);
    if (page.state.connectionProblem) return page.toast(OFFLINE, true);
    load().then(
      (loaded) => (open = loaded)(page),
      () => page.toast(STALE, true),
    );
  };
}

export const openSettings = fetched(
  async () => (await import("../settings/dialog.ts")).openSettings,
);
export const openAgents = fetched(async () => (await import("../agents/screen.ts")).openAgents);
export const openMemory = fetched(async () => (await import("../memory/screen.ts")).openMemory);
export const openProposals = fetched(
  async () => (await import("../memory/screen.ts")).openProposals,
);
