import { readTyped } from "../../src/protocol/commands.ts";
import { messageOf } from "../../src/protocol/errors.ts";
import { splitCommand } from "../../src/protocol/extensions.ts";
import type { Page } from "../page.ts";
import { api, type Place } from "../server/api.ts";
import { placeQuery } from "../server/project-files.ts";
import { runSlashCommand } from "../shell/commands.ts";
import { composeMessage, EMPTY_DRAFT, without, type Draft } from "../state/draft.ts";
import {
  currentChoices,
  currentWorkspace,
  hasOpenQuestion,
  ownUploads,
  typedFolder,
} from "../state/page-state.ts";
import { rememberPrompt } from "./history.ts";

export async function placeOfNewSession({ state }: Page): Promise<Place> {
  const workspace = currentWorkspace(state);
  if (workspace) return { workspaceId: workspace.id };
  const projectRoot = typedFolder(state) ?? (await api.launch()).folder;
  if (projectRoot === "") throw new Error("Choose a folder to work in first.");
  return { projectRoot };
}

/** What was begun on the new-session screen goes along to the session that it has become. */
export async function enterNewSession(page: Page, sessionId: string): Promise<void> {
  await page.poller.refresh();
  if (page.state.sessionId === undefined) page.moveDraftTo(sessionId);
}

/** The draft is emptied only once the server has it. */
async function post(
  page: Page,
  sent: Draft,
  prompt: { message: string; isCommand?: boolean; steer?: boolean },
): Promise<void> {
  const { sessionId } = page.state;
  const choices = currentChoices(page.state);
  const where = sessionId === undefined ? await placeOfNewSession(page) : { sessionId };
  const accepted = await api.chat(where, { ...prompt, ...choices });
  rememberPrompt(sent.text);
  page.editDraft(sessionId, (draft) => without(draft, sent));
  page.change({ sentCount: page.state.sentCount + 1 });
  // A key typed before the next frame would bring back the text that is still in the box.
  page.drawNow();
  if (sessionId === undefined) await enterNewSession(page, accepted.sessionId);
}

/** The server turns a skill's or a plugin's command into a prompt. */
async function isAddedCommand({ state }: Page, text: string): Promise<boolean> {
  const typed = splitCommand(text);
  if (!typed) return false;
  const { commands } = await api.commands(placeQuery(state)).catch(() => ({ commands: [] }));
  return commands.some(({ name }) => name === typed.name);
}

async function dispatch(page: Page, steer: boolean): Promise<void> {
  const { draft, sessionId } = page.state;
  const typed = readTyped(draft.text);
  if (typed.kind === "mistake" && !(await isAddedCommand(page, draft.text))) {
    throw new Error(typed.problem);
  }
  if (typed.kind !== "slash" && hasOpenQuestion(page.state)) {
    throw new Error("Answer the question above first, or stop the run.");
  }
  if (typed.kind === "shell") {
    return post(
      page,
      { ...EMPTY_DRAFT, text: draft.text },
      { message: typed.command, isCommand: true },
    );
  }
  if (typed.kind === "slash") {
    runSlashCommand(page, typed.name, typed.argument);
    return page.editDraft(sessionId, (latest) => ({ ...latest, text: "" }));
  }
  if (ownUploads(page.state).length > 0) {
    throw new Error("Wait for the attachment to finish, or cancel it.");
  }
  const message = composeMessage(draft);
  if (message !== "") await post(page, draft, { message, steer });
}

export async function send(page: Page, steer: boolean): Promise<void> {
  if (page.state.isSending) return;
  page.change({ sendProblem: undefined, isSending: true });
  await dispatch(page, steer).catch((error: unknown) =>
    page.change({ sendProblem: messageOf(error) }),
  );
  page.change({ isSending: false });
}
