// Everything that can be asked for by name: in the palette, with a key, or with a slash.
import { SLASH_COMMANDS, SLASH_NAMES, type SlashName } from "../../src/protocol/commands.ts";
import type { SessionView } from "../../src/protocol/api.ts";
import { modeSchema } from "../../src/protocol/records.ts";
import { tryParse } from "../../src/protocol/schema.ts";
import { redo, undoTurn } from "../changes/going-back.ts";
import { compress } from "../context/actions.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import * as sessions from "../sessions/actions.ts";
import { choose, pickModel, resumeRun, stopRun } from "../sessions/run-actions.ts";
import { reviewTrust } from "../settings/trust-dialog.ts";
import { changingTurns, currentSession, isBusy, type PageState } from "../state/page-state.ts";
import { bestMatches } from "../widgets/fuzzy.ts";
import { showHelp } from "./help.ts";
import { togglePanel } from "./panel.ts";
import { addModel, openAgents, openMemory, openSettings } from "./screens.ts";

export interface Command {
  title: string;
  hint?: string;
  /** Why it cannot be run now, if so. */
  obstacle?(state: PageState): string | false;
  run(page: Page, argument: string): void;
}

const needsSession = (state: PageState): string | false =>
  !currentSession(state) && "Open a session first.";

function onSession(
  action: (page: Page, session: SessionView, argument: string) => void,
): Omit<Command, "title"> {
  return {
    obstacle: needsSession,
    run(page, argument) {
      const session = currentSession(page.state);
      if (session) action(page, session, argument);
    },
  };
}

function setMode(page: Page, name: string): void {
  if (name === "") return document.querySelector<HTMLElement>("#mode")?.focus();
  const mode = tryParse(modeSchema, name.toLowerCase());
  if (!mode) throw new Error("The modes are work, plan and chat.");
  choose(page, { mode });
}

function setModel(page: Page, name: string): void {
  if (name === "") return pickModel();
  const models = page.state.models?.models ?? [];
  const isNamed = ({ label, modelId }: (typeof models)[number]): boolean =>
    `${label}\n${modelId}`.toLowerCase().includes(name.toLowerCase());
  const [model] = bestMatches(
    models.filter(isNamed),
    name,
    ({ label, modelId }) => `${label} ${modelId}`,
    1,
  );
  if (!model) {
    throw new Error(
      `No model is called "${name}". There are: ${models.map(({ label }) => label).join(", ")}.`,
    );
  }
  choose(page, { modelKey: model.modelKey });
}

const HANDLERS: Record<SlashName, Omit<Command, "title">> = {
  new: { run: (page) => page.open(undefined) },
  mode: { run: setMode },
  model: { run: setModel },
  changes: onSession((page) => togglePanel(page, "changes")),
  context: onSession((page) => togglePanel(page, "context")),
  processes: onSession((page) => togglePanel(page, "processes")),
  board: onSession((page) => togglePanel(page, "board")),
  agents: { run: openAgents },
  memory: { run: openMemory },
  compact: {
    obstacle: (state) =>
      needsSession(state) || (isBusy(state) && "Wait for the run to end, or stop it."),
    run: compress,
  },
  undo: {
    obstacle: (state) => changingTurns(state).length === 0 && "No turn has changed a file.",
    run(page) {
      const last = changingTurns(page.state).at(-1);
      if (last) undoTurn(page, last.turn, last.promptSeq);
    },
  },
  redo: {
    obstacle: ({ history }) => history?.redoSeq === undefined && "There is nothing to redo.",
    run: redo,
  },
  stop: {
    obstacle: (state) => !isBusy(state) && "Nothing is running.",
    run: stopRun,
  },
  continue: {
    obstacle: (state) =>
      (currentSession(state)?.lastReason ?? "normal") === "normal" && "No run has stopped short.",
    run: resumeRun,
  },
  find: onSession((page, _session, query) => page.change({ find: { query } })),
  rename: onSession((page, session, title) =>
    title ? page.attempt(() => api.update(session.id, { title })) : sessions.rename(page, session),
  ),
  pin: onSession(sessions.togglePin),
  fork: onSession(sessions.fork),
  export: onSession((_page, session) => sessions.exportSession(session)),
  delete: onSession(sessions.remove),
  trust: { run: reviewTrust },
  settings: { run: openSettings },
  help: { run: showHelp },
};

const PALETTE_TITLES: Partial<Record<SlashName, string>> = { new: "New session" };

export const COMMANDS: Command[] = [
  ...SLASH_NAMES.map((name) => ({
    title: PALETTE_TITLES[name] ?? SLASH_COMMANDS[name].summary,
    hint: `/${name}`,
    ...HANDLERS[name],
  })),
  { title: "Add a model", run: addModel },
  { title: "Import a session", run: sessions.importArchive },
  { title: "Clear all sessions", run: sessions.clearAll },
  ...(["system", "light", "dark"] as const).map((theme) => ({
    title: `Theme: ${theme}`,
    run: (page: Page) => page.prefer({ theme, pluginTheme: undefined }),
  })),
  ...(["brief", "normal", "full"] as const).map((detail) => ({
    title: `Detail: ${detail}`,
    run: (page: Page) => page.prefer({ detail }),
  })),
];

/** Throws, with a sentence for the user, when it cannot be run. */
export function runSlashCommand(page: Page, name: SlashName, argument = ""): void {
  const command = HANDLERS[name];
  const obstacle = command.obstacle?.(page.state);
  if (obstacle) throw new Error(obstacle);
  command.run(page, argument);
}

/** For a key, which simply does nothing where its command cannot be run. */
export function tryCommand(page: Page, name: SlashName): void {
  if (!HANDLERS[name].obstacle?.(page.state)) HANDLERS[name].run(page, "");
}
