// The screens that most visits never open. Each is fetched when it is first asked for.
import type { Page } from "../page.ts";
import { OFFLINE } from "../server/api.ts";

const STALE = "This page is older than the br0agent that serves it. Reload it.";

type Opener<Rest extends unknown[]> = (page: Page, ...rest: Rest) => void;

/** A browser never tries a failed import again, so none is tried while the server is away. */
export function fetched<Rest extends unknown[]>(load: () => Promise<Opener<Rest>>): Opener<Rest> {
  let open: Opener<Rest> | undefined;
  return (page, ...rest) => {
    if (open) return open(page, ...rest);
    if (page.state.connectionProblem) return page.toast(OFFLINE, true);
    load().then(
      (loaded) => (open = loaded)(page, ...rest),
      () => page.toast(STALE, true),
    );
  };
}

export const addModel = fetched<[]>(async () => (await import("../models/dialogs.ts")).addModel);
export const mendModel = fetched(async () => (await import("../models/dialogs.ts")).mendModel);
export const openSettings = fetched(
  async () => (await import("../settings/dialog.ts")).openSettings,
);
export const openAgents = fetched(async () => (await import("../agents/screen.ts")).openAgents);
export const openMemory = fetched(async () => (await import("../memory/screen.ts")).openMemory);
export const openProposals = fetched(
  async () => (await import("../memory/screen.ts")).openProposals,
);
