// What is said on arriving in a session, and on leaving.
import { heldBack } from "../../protocol/trust.ts";
import type { Chat } from "./chat.ts";
import type { Terminal } from "./terminal/terminal.ts";

export function tellWhere(chat: Chat, terminal: Terminal): void {
  const { folder, session } = chat;
  const facts = [session?.state.title ?? "New session", chat.modelLabel, `${chat.mode} mode`];
  terminal.print(`${facts.join(", ")}, in ${folder}`, "faint");
  const trust = chat.app.settings.projects.view(folder);
  if (trust.isAsking) {
    const problem = `This folder is not trusted, so these are left out: ${heldBack(trust)}.`;
    terminal.print(`${problem} /trust shows them.`, "warning");
  }
  if (session?.state.needsConfirmation) {
    terminal.print("No tool runs in an imported session until /trust confirms it.", "warning");
  }
  if (chat.hasStoppedShort) terminal.print("/continue carries on the last run.", "faint");
}

export function greet(chat: Chat, terminal: Terminal): void {
  for (const warning of chat.app.settings.warnings()) terminal.print(warning, "error");
  if (!process.stdin.isTTY) return;
  tellWhere(chat, terminal);
  const help = "/help lists the commands and keys.";
  terminal.print(chat.usesShippedModel ? `/login sets up a model. ${help}` : help, "faint");
}

export function sayGoodbye({ session }: Chat, terminal: Terminal): void {
  if (!process.stdin.isTTY) return;
  for (const line of terminal.inbox.lines.filter((text) => text.trim() !== "")) {
    terminal.print(`Not sent: ${line}`, "warning");
  }
  if (session) terminal.print(`Carry on with: br0agent mini -c ${session.id}`, "faint");
}
