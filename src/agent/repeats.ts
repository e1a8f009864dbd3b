// Notices a model that goes round in circles: the same calls with the same results, over and over.
import type { Reply } from "../context/groups.ts";
import { isReadingTool } from "../protocol/call-summary.ts";
import { TOOL } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import type { Jobs } from "../tools/commands/jobs.ts";
import { RunFailure } from "./run-ending.ts";

/** A circle may have this many rounds in it. */
const MAX_CIRCLE = 3;
const WARN_AT_SIGHTING = 3;
const STOP_AT_REPEAT = 8;
const POLLING_WEIGHT = 1 / 8;
const LOOKING_TOOLS: readonly string[] = [
  TOOL.runCommand,
  TOOL.backgroundStatus,
  TOOL.agentStatus,
  TOOL.agentWait,
  TOOL.board,
];

/** A test run that differs only in how long it took has the same result. */
const TIMING = /\b\d[\d.]{0,12} ?m?s\b|\bduration_ms:? [\d.]+/g;

const WARNING =
  "[You have made the same call again and again, with the same result. Repeating it will not help: " +
  "try another way, or say what is in your way and stop.]";

function signatureOf({ results }: Reply): string {
  return results
    .map(
      ({ meant, text }) =>
        `${meant.name}\0${JSON.stringify(meant.args)}\0${text.replace(TIMING, "")}`,
    )
    .join("\0");
}

/** Looking again is how a model waits for a job or a sub-agent, best of all with a pause. */
function weightOf({ results }: Reply, hasWorkUnderWay: boolean): number {
  const calls = results.map(({ meant }) => meant);
  const onlyLooks = calls.every(({ name }) => LOOKING_TOOLS.includes(name) || isReadingTool(name));
  if (!onlyLooks || !hasWorkUnderWay) return 1;
  const pauses = calls.some(
    ({ name, args }) =>
      name === TOOL.agentWait ||
      (typeof args.command === "string" && /\bsleep\b/i.test(args.command)),
  );
  return pauses ? 0 : POLLING_WEIGHT;
}

export class RepeatGuard {
  private recent: string[] = [];
  private repeats = 0;
  private hasWarned = false;

  constructor(private readonly jobs: Jobs) {}

  /** New words from the user may well ask for the same again. */
  reset(): void {
    this.recent = [];
  }

  /** Gives a warning for the model, once, and throws if that has not helped. */
  check(reply: Reply, hasLiveChildren: boolean): Entry<"note"> | undefined {
    const hasWorkUnderWay = hasLiveChildren || this.jobs.running.length > 0;
    const signature = signatureOf(reply);
    const isRepeat = this.recent.slice(-MAX_CIRCLE).includes(signature);
    this.recent = [...this.recent.slice(-2 * MAX_CIRCLE), signature];
    this.repeats = isRepeat ? this.repeats + weightOf(reply, hasWorkUnderWay) : 0;
    this.hasWarned &&= this.repeats > 0;
    if (this.repeats >= STOP_AT_REPEAT) {
      const distinct = new Set(reply.results.map(({ meant }) => meant.name.slice(0, 64)));
      const names = [...distinct].join(", ");
      const message = `The run was stopped, because the model kept repeating a call (${names}) with the same result. Tell it what to do instead, or pick a stronger model.`;
      throw new RunFailure("repeating", message);
    }
    const sightings = this.recent.filter((other) => other === signature).length;
    if (this.hasWarned || this.repeats < 2 || sightings < WARN_AT_SIGHTING) return undefined;
    this.hasWarned = true;
    return { type: "note", kind: "repeating", text: WARNING, paths: [] };
  }
}
