import { MAX_TIMER_MS } from "../platform/async.ts";
import { TOOL } from "../protocol/names.ts";
import { boolean, integer, object, oneOf, optional, string } from "../protocol/schema.ts";
import { withDefault, type Infer } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

export const KEYS = {
  "ctrl-c": "\u0003",
  "ctrl-d": "\u0004",
  enter: "\r",
  space: " ",
  tab: "\t",
  escape: "\u001b",
  up: "\u001b[A",
  down: "\u001b[B",
};

const input = object({
  command: optional(string("A command; or, while one is running, a line of input for it")),
  key: optional(oneOf(Object.keys(KEYS) as (keyof typeof KEYS)[])),
  timeout_ms: withDefault(
    integer({ max: MAX_TIMER_MS }, "How long to wait; it is not ended"),
    15_000,
  ),
  restart: optional(boolean("Start a new shell first")),
});
export type TerminalInput = Infer<typeof input>;

export const terminal = defineTool({
  name: TOOL.terminal,
  description:
    "Type into an interactive terminal, whose shell keeps its folder and variables between calls. " +
    "It can answer a program's prompts. With no arguments, it waits for more output.",
  effect: "command",
  input,
  subject: ({ command, key = "ctrl-c" }) =>
    command || key !== "ctrl-c" ? { paths: [], command } : undefined,
  async run(given, context) {
    return (await import("./residents/use-terminal.ts")).useTerminal(given, context);
  },
});
