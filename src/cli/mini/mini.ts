// `br0agent mini`: a conversation in the terminal, with no server and no port.
import type { Arguments } from "../arguments.ts";
import { openApp } from "../open-app.ts";
import { sessionToContinue } from "../prompt.ts";
import { EXIT_CANCELLED, onStopSignal } from "../terminal.ts";
import { Chat } from "./chat.ts";
import { greet, sayGoodbye } from "./greeting.ts";
import { Repl } from "./repl.ts";
import { InteractiveTerminal } from "./terminal/interactive.ts";
import { PlainTerminal } from "./terminal/plain.ts";
import type { Terminal } from "./terminal/terminal.ts";

function openTerminal(): Terminal {
  const hasScreen = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb";
  return hasScreen ? new InteractiveTerminal() : new PlainTerminal();
}

async function enter(chat: Chat, { flags, mode }: Arguments): Promise<void> {
  const continued = flags.get("-c");
  const model = flags.get("--model");
  if (continued !== undefined) await chat.open(await sessionToContinue(chat.app, continued));
  if (mode ?? model) await chat.choose({ mode, model });
}

/** Ctrl+C ends a script. From a person it stops only what is going on, if anything is. */
function watchSignals(repl: Repl): { hasCome: boolean } {
  const signals = { hasCome: false };
  function leave(): void {
    signals.hasCome = true;
    repl.leave();
  }
  onStopSignal(leave);
  if (process.stdin.isTTY) {
    process.removeAllListeners("SIGINT").on("SIGINT", () => repl.interrupt() || leave());
  }
  return signals;
}

export async function runMini(args: Arguments): Promise<number> {
  const app = await openApp(args, { hasUser: true });
  const terminal = openTerminal();
  const chat = new Chat(app, terminal);
  const repl = new Repl(chat, terminal);
  try {
    await enter(chat, args);
    greet(chat, terminal);
    terminal.start(repl);
    const signals = watchSignals(repl);
    await repl.run();
    await app.close();
    sayGoodbye(chat, terminal);
    if (signals.hasCome) return EXIT_CANCELLED;
    return chat.hasFailed && !process.stdin.isTTY ? 1 : 0;
  } finally {
    terminal.close();
    await app.close();
  }
}
