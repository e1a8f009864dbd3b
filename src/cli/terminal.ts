const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
export const EXIT_CANCELLED = 130;

/** A model's text must not be able to move the cursor, retitle the window or fill the clipboard. */
export function forTerminal(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

export function warn(message: string): void {
  process.stderr.write(`br0agent: ${forTerminal(message)}\n`);
}

/** The first signal asks for an orderly end. A second, some time later, does not wait for it. */
export function onStopSignal(stop: () => void): void {
  let firstAt: number | undefined;
  function onSignal(): void {
    // npm passes on the Ctrl+C that the terminal has already sent us.
    if (firstAt !== undefined && Date.now() - firstAt > 1000) process.exit(EXIT_CANCELLED);
    firstAt ??= Date.now();
    stop();
  }
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
}

export function exitWhenFlushed(code: () => number): void {
  process.stdout.write("", () => process.stderr.write("", () => process.exit(code())));
}

export const SETUP_ADVICE =
  "This is the profile that br0agent came with. To set up your own model, run br0agent and pick one " +
  "on the page, or set BR0AGENT_BASE_URL and BR0AGENT_MODEL.";
