// What the rest of mini needs of a terminal, whether it has a screen or is only lines in and out.
import type { Inbox } from "./inbox.ts";

export type Tone = "plain" | "strong" | "faint" | "added" | "removed" | "warning" | "error";

export interface Line {
  text: string;
  tone: Tone;
}

/** All text is made safe here, so a caller may pass anybody's. */
export interface Output {
  /** Whole lines, below whatever was being streamed. */
  print(text: string, tone?: Tone): void;
  stream(text: string): void;
  /** Ends the line that is being streamed, if there is one. */
  endLine(): void;
}

export interface Query {
  label: string;
  /**
   * `unforeseen`: only what is typed once it shows can answer it.
   * `warning`: the same at a keyboard, while a script may have its answer ready.
   * `next`: the user's own command leads to it, so the next line answers it.
   */
  kind: "unforeseen" | "warning" | "next";
  isSecret?: boolean;
}

export interface Completion {
  /** How much of the text before the cursor a candidate replaces. */
  length: number;
  candidates: string[];
}

export interface Owner {
  /** Ctrl+C. Gives whether there was anything to stop. */
  interrupt(): boolean;
  leave(): void;
  complete(beforeCursor: string): Promise<Completion>;
  /** What stands before the line that is being typed, and above it. */
  surroundings(): { label: string; status: string[] };
}

export interface Terminal extends Output {
  readonly hasScreen: boolean;
  readonly inbox: Inbox;
  start(owner: Owner): void;
  /** Undefined when the signal aborts, or the input ends. */
  ask(query: Query, signal: AbortSignal): Promise<string | undefined>;
  /** Lines that will not run now go back to where they were typed. A script's stay in line. */
  takeBackQueue(): void;
  /** For Up to recall. */
  remember(text: string): void;
  redraw(): void;
  /** Another program has the terminal while `work` runs. */
  lend(work: () => Promise<void>): Promise<void>;
  close(): void;
}

/** Whatever is typed sooner than this after a question appears was not meant for it. */
export const NOTICE_MS = 400;

const COLOURS: Record<Exclude<Tone, "plain">, number> = {
  strong: 1,
  faint: 2,
  added: 32,
  removed: 31,
  warning: 33,
  error: 31,
};

export function painted({ text, tone }: Line): string {
  const isPlain = tone === "plain" || text === "" || Boolean(process.env.NO_COLOR);
  return isPlain ? text : `\u001b[${COLOURS[tone]}m${text}\u001b[0m`;
}
