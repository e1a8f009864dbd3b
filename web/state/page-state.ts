// The page's whole state, and what is read off it.
import type { AgentView, TeamView } from "../../src/protocol/agents.ts";
import type { Launch, ModelList, SessionView, Workspace } from "../../src/protocol/api.ts";
import type { ArtifactPlace } from "../../src/protocol/artifacts.ts";
import type { TurnList } from "../../src/protocol/changes.ts";
import type { TrustView } from "../../src/protocol/trust.ts";
import type { Choices } from "../server/api.ts";
import { EMPTY_TRANSCRIPT, type Transcript } from "../transcript/model.ts";
import { EMPTY_DRAFT, type Draft } from "./draft.ts";
import { storedNotices, type Notice } from "./notices.ts";
import { storedPreferences, type Preferences } from "./preferences.ts";

/** A number is a turn. */
export type Scope = "latest" | "session" | "git" | number;

export type PanelTab = "changes" | "context" | "processes" | "board" | "artifacts";

export interface PanelState {
  /** Changes, unless another is named. */
  tab?: PanelTab;
  scope: Scope;
  /** The file to scroll to. */
  path?: string;
  /** Shown in place of the diff. */
  file?: { path: string; line: number };
  /** The version that the Artifacts tab shows. The latest saved, unless one is named. */
  artifact?: ArtifactPlace;
}

export interface Upload {
  key: string;
  /** Undefined while its session is being made. */
  sessionId: string | undefined;
  name: string;
  share: number;
  cancel(): void;
}

export interface PageState {
  /** Undefined on the new-session screen. */
  sessionId?: string;
  /** These four are undefined until they first arrive. */
  sessions?: SessionView[];
  models?: ModelList;
  launch?: Launch;
  workspaces?: Workspace[];
  connectionProblem?: string;
  listWarning?: string;
  workspaceProblem?: string;
  /** Of the folder that was on show when it was asked for. */
  trust?: { askedFor: string; view: TrustView };

  transcript: Transcript;
  /** The open session, where it is a sub-agent and so not in the list. */
  subAgent?: SessionView;
  team?: TeamView;
  history?: TurnList;
  branch?: string;
  /** Goes up whenever files may have changed. */
  fileVersion: number;
  panel?: PanelState;
  /** Set while the find bar is open. */
  find?: { query: string };
  /** The record to scroll to. */
  reveal?: { seq: number; text: string };

  /** Where the next new session will work: a workspace, a folder, or else the launch folder. */
  workspaceId?: string;
  folder?: string;
  /** What the user has picked and the server's list may not show yet. */
  choices: Choices;
  draft: Draft;
  uploads: readonly Upload[];
  isSending?: boolean;
  sendProblem?: string;
  /** Whoever sends a prompt wants to see what comes of it. */
  sentCount: number;

  notices: readonly Notice[];
  toasts: readonly Notice[];
  preferences: Preferences;
  isDrawerOpen: boolean;
}

export function initialState(): PageState {
  return {
    transcript: EMPTY_TRANSCRIPT,
    fileVersion: 0,
    choices: {},
    draft: EMPTY_DRAFT,
    uploads: [],
    sentCount: 0,
    notices: storedNotices.load(),
    toasts: [],
    preferences: storedPreferences.load(),
    isDrawerOpen: false,
  };
}

export function currentSession({
  sessions = [],
  subAgent,
  sessionId,
}: PageState): SessionView | undefined {
  if (sessionId === undefined) return undefined;
  return subAgent?.id === sessionId ? subAgent : sessions.find(({ id }) => id === sessionId);
}

/** A sub-agent's artifacts are its chat's. */
export function artifactCount(state: PageState): number {
  const chatId = currentSession(state)?.chatId ?? state.sessionId;
  return state.sessions?.find(({ id }) => id === chatId)?.artifactCount ?? 0;
}

export function isAtWork({ state }: AgentView): boolean {
  return state === "running" || state === "waiting";
}

export function isBusy({ transcript, team }: PageState): boolean {
  return Boolean(transcript.run ?? (transcript.isCompacting || team?.agents.some(isAtWork)));
}

/** Undefined while the panel is closed. */
export function panelTab({ panel }: PageState): PanelTab | undefined {
  return panel && (panel.tab ?? "changes");
}

/** Unlike an approval, a question must be dealt with before another message is sent. */
export function hasOpenQuestion({ transcript }: PageState): boolean {
  return transcript.run?.ask?.kind === "question";
}

export function ownUploads({ uploads, sessionId }: PageState): Upload[] {
  return uploads.filter((upload) => (upload.sessionId ?? sessionId) === sessionId);
}

export function currentChoices(state: PageState): Choices {
  const { choices, models, sessionId } = state;
  const session = currentSession(state);
  if (sessionId !== undefined) {
    return {
      mode: session?.mode,
      modelKey: session?.modelKey,
      thinking: session?.thinking,
      approvalLevel: session?.approvalLevel,
      ...choices,
    };
  }
  const isListed = models?.models.some(({ modelKey }) => modelKey === choices.modelKey);
  const modelKey = isListed ? choices.modelKey : models?.defaultModelKey;
  return { approvalLevel: state.preferences.approvalLevel, ...choices, modelKey };
}

export function changingTurns({ history }: PageState): TurnList["turns"] {
  return history?.turns.filter(({ files, uncertain }) => files.length + uncertain.length > 0) ?? [];
}

export function currentWorkspace({ workspaces, workspaceId }: PageState): Workspace | undefined {
  return workspaces?.find(({ id }) => id === workspaceId);
}

/** Windows puts quotes around a path that is copied. */
export function typedFolder({ folder, launch }: PageState): string | undefined {
  return (folder ?? launch?.folder)?.trim().replace(/^"(.*)"$/, "$1");
}

/** The open session's primary folder, or that of the session to come. */
export function shownFolder(state: PageState): string | undefined {
  if (state.sessionId !== undefined) return currentSession(state)?.primary;
  return currentWorkspace(state)?.primary ?? typedFolder(state);
}

export function modelLabel({ models }: PageState, modelKey: string): string {
  return (
    models?.models.find((model) => model.modelKey === modelKey)?.label ??
    modelKey.replace(/#[^#]*$/, "")
  );
}
