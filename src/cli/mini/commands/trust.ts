// /trust: shows what trusting the folder would let in, and takes the decision.
import { decideTrust } from "../../../agent/trust.ts";
import { SLASH_COMMANDS } from "../../../protocol/commands.ts";
import { spelledOut } from "../../../protocol/text.ts";
import { PROJECT_CONFIG, type TrustView } from "../../../protocol/trust.ts";
import type { Session } from "../../../sessions/session.ts";
import type { Output } from "../terminal/terminal.ts";
import { confirm, refuse, type Command, type Context } from "./command.ts";

const STAKES = "A trusted folder can change br0agent's settings, and its own programs run as you.";

function showTrust(output: Output, { folder, isTrusted, config, programs }: TrustView): void {
  output.print(`${spelledOut(folder)} is ${isTrusted ? "trusted" : "restricted"}.`);
  output.print(STAKES, "faint");
  if (Object.keys(config).length > 0) {
    output.print(spelledOut(`From ${PROJECT_CONFIG}: ${JSON.stringify(config, null, 2)}`));
  }
  for (const program of programs) output.print(`Its own ${spelledOut(program)} checks edits.`);
}

async function confirmFolders(context: Context, { id, state }: Session): Promise<void> {
  const { app, terminal } = context;
  terminal.print(
    spelledOut(`This session came from an archive, and names ${state.folders.join(", ")}.`),
  );
  await confirm(context, "Let its tools run there?");
  await app.update(id, { confirmFolders: true });
  terminal.print("Its folders are confirmed.");
}

export const trust: Command = {
  ...SLASH_COMMANDS.trust,
  async run(context) {
    const { app, chat, terminal } = context;
    if (chat.session?.state.needsConfirmation) return confirmFolders(context, chat.session);
    const { projects } = app.settings;
    if (projects.trustsAll) refuse("With --trust, every folder is trusted until you leave.");
    const view = projects.view(chat.folder);
    showTrust(terminal, view);
    await confirm(context, view.isTrusted ? "Stop trusting it?" : "Trust it?");
    await decideTrust(app.settings, view.folder, !view.isTrusted, view.config);
    terminal.print(`The folder is now ${view.isTrusted ? "restricted" : "trusted"}.`);
  },
};
