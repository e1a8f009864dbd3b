// What became of a call, in words that hold nothing of a file or of a program's output.
import { TOOL, TOOL_NAMES } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import type { Call } from "../providers/provider.ts";
import type { SessionState } from "../sessions/state.ts";

type Result = Entry<"tool_result">;

export interface Failure {
  kind: string;
  message: string;
}

const UNEXPLAINED: Failure = { kind: "other", message: "" };

const STOPPED = /^(Not run: the user stopped the run|Stopped by the user)\.$/;
/** A tool that runs a program says so after whatever that printed. */
const STOPPED_AT_END = /(^|\n)\[(Stopped by the user|Job \S+: stopped).*$/;

type Patterns = [kind: string, pattern: RegExp][];

/** Our own words, in the output of any tool. The match is all that is kept. */
const REFUSALS: Patterns = [
  ["unknown_tool", /^(There is no tool|No tool) "[^"\n]{0,80}"/],
  ["cut_off", /^The call was cut off before its arguments ended/],
  ["bad_arguments", /^The arguments (are not valid JSON|must be a JSON object|were not whole)/],
  ["bad_arguments", /^("[^"\n]{1,80}"|the value) (is|must) [^"\n]{1,120}(?=\. The form is )/],
  ["denied", /^Denied by the user's permission rules/],
  ["denied", /^Denied(?=: .* needs the user's approval)/s],
  ["denied", /^Not run: the plugin .+? has vetoed it/],
  ["timeout", /^The MCP server "[^"\n]+" failed: it did not answer within [\d.]+ \w+/],
  ["server_failed", /^The MCP server "[^"\n]+" failed/],
];

/** From any other tool, such words may be a server's or a plugin's. */
const REFUSALS_OF_OUR_TOOLS: Patterns = [
  ["unavailable", /^\S+ is (not available in \w+ mode|not among this agent's tools|turned off)/],
  ["not_found", /^There is no (artifact|skill|job)(?= ")/],
  ["not_found", /^The folder .{1,200}? does not exist(?=\.$)/],
  ["denied", /^Denied: .{1,200}? needs the user's approval/],
  ["denied", /^Not run: this would end every Node process/],
  ["unreachable", /(?<=^http\S+ )could not be fetched/],
  ["timeout", /(?<=(^|\n)\[)Timed out after [\d.]+ \w+(?=\..*$)/],
  ...REFUSALS,
];

/** For a tool whose failure begins with a sentence of ours. */
const SENTENCES: Patterns = [
  ["no_match", /old_str was not found|The file is indented with|does not match|has no line/],
  ["ambiguous", /old_str occurs|in \d+ places|has no sure place/],
  ["stale_file", /has changed since you last read it|was changed by another program/],
  ["outside_folders", /is outside the session's folders/],
  ["not_found", /does not exist/],
];

/** Any other tool may begin with what a file, a page or a program said. */
const SPEAK_FOR_THEMSELVES: readonly string[] = [
  TOOL.readFile,
  TOOL.writeFile,
  TOOL.strReplace,
  TOOL.applyPatch,
  TOOL.directoryOperate,
  TOOL.listDir,
  TOOL.findFiles,
  TOOL.grep,
  TOOL.tasklist,
  TOOL.askUser,
  TOOL.planExit,
  TOOL.ctx,
  TOOL.useTool,
  TOOL.agentSpawn,
  TOOL.reserveFiles,
  TOOL.memory,
  TOOL.skillWrite,
  TOOL.sessionSearch,
  TOOL.artifact,
];

/** A patch's lines are quoted in its refusal. */
const QUOTED = /".*"|(?<=is not understood: ).*/;
const PLAIN_NAME = /^[\w.-]{1,128}$/;

const isOurs = (name: string): boolean => TOOL_NAMES.some((known) => known === name);

/** A call that was closed for its run's sake has no duration, since nothing of it was tried. */
export function wasTried({ durationMs }: Result): boolean {
  return durationMs !== undefined;
}

export function wasStopped({ ok, details, output }: Result): boolean {
  return (
    !ok && (details?.endedBy === "cancel" || STOPPED.test(output) || STOPPED_AT_END.test(output))
  );
}

function fromDetails({ details = {} }: Result): Failure | undefined {
  const { endedBy, exitCode, status } = details;
  if (endedBy === "timeout") return { kind: "timeout", message: "It timed out." };
  if (typeof exitCode === "number") return { kind: "exit_code", message: `Exit code ${exitCode}.` };
  if (exitCode === null) return { kind: "signal", message: "A signal ended it." };
  if (typeof status === "number") return { kind: "http_status", message: `HTTP ${status}.` };
  return undefined;
}

function fromRefusal({ output, details }: Result, name: string): Failure | undefined {
  for (const [kind, pattern] of isOurs(name) ? REFUSALS_OF_OUR_TOOLS : REFUSALS) {
    const [words] = pattern.exec(output) ?? [];
    if (words) return { kind, message: details?.isReworded ? "" : `${words}.` };
  }
  return undefined;
}

function fromSentence({ output, details }: Result, name: string): Failure {
  if (!SPEAK_FOR_THEMSELVES.includes(name) || details?.isReworded) return UNEXPLAINED;
  const [line = ""] = output.split("\n", 1);
  const sentence = name === TOOL.applyPatch ? line.replace(QUOTED, "…") : line;
  const [kind = "other"] = SENTENCES.find(([, pattern]) => pattern.test(sentence)) ?? [];
  return { kind, message: sentence.replace(/ The closest text.*/, "") };
}

/** Undefined for a call that worked, was stopped, or was never tried. */
export function failureOf(
  result: Result,
  call: Call | undefined,
  state: SessionState,
): Failure | undefined {
  if (result.ok || !wasTried(result) || wasStopped(result)) return undefined;
  if (state.charter?.isRemote) return UNEXPLAINED;
  const { name } = call ?? result;
  return fromDetails(result) ?? fromRefusal(result, name) ?? fromSentence(result, name);
}

/** A model may put any text where a name belongs, and a remote agent's steps have only titles. */
export function toolNameOf(
  { name }: Pick<Call, "name">,
  state: SessionState,
  failure?: Failure,
): string {
  if (isOurs(name)) return name;
  const isReal = !state.charter?.isRemote && failure?.kind !== "unknown_tool";
  return isReal && PLAIN_NAME.test(name) ? name : "unknown";
}
