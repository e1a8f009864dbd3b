// Deciding a folder's trust, and a run's view of it. A run says once in the transcript what is held back.
import type { Settings } from "../config/settings.ts";
import type { JsonObject } from "../protocol/schema.ts";
import { heldBack } from "../protocol/trust.ts";
import { changeShared } from "../sessions/lock.ts";
import type { ToolContext } from "../tools/tool.ts";
import type { SessionContext } from "./services.ts";

export function tellOnce(
  { session, conversation }: Pick<SessionContext, "session" | "conversation">,
  code: string,
  text?: string,
): void {
  if (!text || conversation.noticeMarks.has(text)) return;
  session.append({ type: "notice", code, text, mark: text });
}

export function tellOfRestrictions(context: SessionContext): void {
  const { settings, hasPage } = context.services;
  const view = settings.projects.view(context.session.state.primary);
  tellOnce(context, "project_config", view.warning);
  const parts = view.isTrusted ? "" : heldBack(view);
  const remedy = hasPage ? "Type /trust to look at them." : "--trust lets them in.";
  const text = `This folder is not trusted, so these are left out: ${parts}. ${remedy}`;
  tellOnce(context, "untrusted", parts && text);
}

export function trustOf(context: SessionContext): ToolContext["trust"] {
  const { projects } = context.services.settings;
  const { primary } = context.session.state;
  return {
    isGranted: () => projects.view(primary).isTrusted,
    want(program) {
      projects.want(primary, program);
      tellOfRestrictions(context);
    },
  };
}

/** `shown` is the config that the user was looking at. */
export function decideTrust(
  { locations, projects }: Settings,
  folder: string,
  isTrusted: boolean,
  shown?: JsonObject,
): Promise<void> {
  return changeShared(locations.homes.data, () => projects.decide(folder, isTrusted, shown));
}
