// The one way that a call is run: check its form, its mode and its permission, run it, then cap
// and redact what it gives. Whatever goes wrong becomes a result that the model can act on.
import { nowMs } from "../platform/async.ts";
import type { Ask } from "../protocol/asks.ts";
import { meantCall, summarizeCall } from "../protocol/call-summary.ts";
import { toAppError } from "../protocol/errors.ts";
import { MCP_PREFIX } from "../protocol/extensions.ts";
import { MODE_TOOLS, TOOL } from "../protocol/names.ts";
import type { Entry } from "../protocol/records.ts";
import { isObject, type JsonObject } from "../protocol/schema.ts";
import { clip } from "../protocol/text.ts";
import type { Hooks } from "./additions.ts";
import { Approval, refuseIfDenied, unconfirmed } from "./approval.ts";
import { checkArguments, describeForm, type ReadArguments } from "./arguments.ts";
import { NeedsAnswer, newAsk } from "./asking.ts";
import { ProjectFiles, type FileScope } from "./files/project-files.ts";
import { checkPermission } from "./permission-check.ts";
import { withoutPersonalData } from "./personal-data.ts";
import { redactingStream, redactOutput, redactValues } from "./redaction.ts";
import { findTool, isDisabled } from "./registry.ts";
import { ToolError, type Tool, type ToolContext, type ToolOutput } from "./tool.ts";

export interface PendingCall extends ReadArguments {
  id: string;
  name: string;
}

export type CallOutcome = Omit<Entry<"tool_result">, "type" | "round" | "id" | "name">;

/** Why the model is not to be asked next: a call needs the user, or has ended the run. */
export type Halt = Ask | "normal";

export const NOT_RUN = "Not run: the user stopped the run.";

export interface Workbench extends Omit<
  ToolContext,
  "files" | "approval" | "onOutput" | "callTool"
> {
  scope: FileScope;
  needsConfirmation: boolean;
  /** Rules and approvals bind the model, and not the user. */
  isUsersOwn?: boolean;
  hooks?: Hooks;
  onOutput(call: PendingCall, text: string): void;
  onResult(call: PendingCall, outcome: CallOutcome): void;
}

/** The backstop. Each tool keeps to a smaller limit of its own, and says how to get the rest. */
const MAX_RESULT_LENGTH = 200_000;

async function availableTool({ name }: PendingCall, bench: Workbench): Promise<Tool> {
  const isMeant = (candidate: Tool): boolean => candidate.name === name;
  const tool = bench.tools.find(isMeant);
  if (tool) return tool;
  if (!name.startsWith(MCP_PREFIX)) throw new ToolError(whyMissing(name, bench));
  const { tools, problems } = await bench.discover(name);
  const found = tools.find(isMeant);
  if (found) return found;
  const advice = `Look for one with ${TOOL.toolSearch}.`;
  throw new ToolError(problems[0] ?? `No tool "${clip(name, 80)}" can be used here. ${advice}`);
}

function whyMissing(name: string, { tools, mode, config }: Workbench): string {
  const offered = tools.map((candidate) => candidate.name).join(", ");
  const choices = offered ? `The tools are: ${offered}.` : "Answer without tools.";
  if (!findTool(name)) return `There is no tool "${clip(name, 80)}". ${choices}`;
  const isInMode = MODE_TOOLS[mode].some((one) => one === name);
  const limit = isInMode
    ? "is not among this agent's tools (policy_violation)"
    : `is not available in ${mode} mode`;
  const why = isDisabled(name, config) ? "is turned off by the user" : limit;
  return `${name} ${why}. ${choices}`;
}

/** From the checked input, so that a stray argument cannot make the call look like another. */
function titleOf(tool: Tool, input: JsonObject, files: ProjectFiles): string {
  if (tool.title) return tool.title(input, files);
  const { verb, target } = summarizeCall(tool.name, input);
  const isOnPath = typeof input.path === "string" && input.pattern === undefined;
  return `${verb} ${isOnPath ? files.display(files.resolved(String(input.path))) : target}`.trim();
}

async function runIfPermitted(
  tool: Tool,
  input: unknown,
  { isUsersOwn, hooks }: Workbench,
  context: ToolContext,
): Promise<ToolOutput> {
  const { approval, files } = context;
  const args = isObject(input) ? input : {};
  approval.title = () => titleOf(tool, args, files);
  const veto = await hooks?.veto(tool.name, args);
  if (veto) throw new ToolError(veto);
  if (!isUsersOwn) checkPermission(tool, args, context);
  try {
    return await tool.run(input, context);
  } catch (error) {
    if (approval.coversFailure && !(error instanceof NeedsAnswer)) approval.settle();
    throw error;
  }
}

async function withFindings(output: ToolOutput, context: ToolContext): Promise<ToolOutput> {
  const { files, config } = context;
  const isChecked = config.diagnostics && !config.disabledPlugins.includes("lsp");
  if (files.edits.length === 0 || !isChecked) return output;
  const findings = await (await context.code()).check(files.edits, context);
  if (!findings) return output;
  const details = { ...output.details, problems: findings.problems };
  return { ...output, text: `${output.text}\n${findings.text}`, details };
}

async function execute(
  call: PendingCall,
  bench: Workbench,
  context: ToolContext,
): Promise<ToolOutput | NeedsAnswer> {
  try {
    if (bench.signal.aborted) throw new ToolError(NOT_RUN);
    const tool = await availableTool(call, bench);
    if (call.problem) throw new ToolError(`${call.problem} ${describeForm(tool)}`);
    const input = checkArguments(tool, call.args);
    if (bench.needsConfirmation && tool.effect !== "session" && !bench.audience.approvesAll) {
      throw unconfirmed();
    }
    refuseIfDenied(context.audience);
    return await withFindings(await runIfPermitted(tool, input, bench, context), context);
  } catch (error) {
    if (error instanceof NeedsAnswer) return error;
    if (error instanceof ToolError) return { ok: false, text: error.message };
    if (bench.signal.aborted) return { ok: false, text: "Stopped by the user." };
    return { ok: false, text: context.files.shortenPaths(toAppError(error).message) };
  }
}

function contextOf(call: PendingCall, bench: Workbench, secrets: string[]): ToolContext {
  const answers = bench.audience.answers.filter(({ ask }) => ask.callId === call.id);
  const audience = { ...bench.audience, answers };
  const approval = new Approval(audience, secrets);
  const onOutput = redactingStream(secrets, (text) => bench.onOutput(call, text));
  const files = new ProjectFiles(bench.scope, approval);
  return { ...bench, audience, approval, onOutput, files, callTool: innerCaller(call, bench) };
}

/** A question would have the outer call run again from its start, so none is asked. */
function innerCaller({ id }: PendingCall, bench: Workbench): ToolContext["callTool"] {
  let seen = bench.scope.seen;
  return async (name, args, { tools, signal }) => {
    let inner = { ok: false, output: NOT_RUN };
    await runCall(
      { id, name, args },
      {
        ...bench,
        tools,
        signal,
        scope: { ...bench.scope, seen },
        audience: { ...bench.audience, isPresent: false, answers: [] },
        maxResultBytes: MAX_RESULT_LENGTH,
        onResult(_call, { ok, output, seen: hashes }) {
          if (hashes) seen = new Map([...seen, ...Object.entries(hashes)]);
          inner = { ok, output };
        },
      },
    );
    return inner;
  };
}

/** Counts, ids and the call's own arguments. Any other detail, such as a diff, may repeat the text. */
const DETAILS_APART_FROM_TEXT = [
  "agentId",
  "artifact",
  "consoleErrors",
  "endedBy",
  "exitCode",
  "isSessionSearch",
  "jobId",
  "plan",
  "screenshot",
  "status",
];

/** What a hook has replaced must not be stored or shown through the details. */
async function reworded(call: PendingCall, given: ToolOutput, hooks: Hooks): Promise<ToolOutput> {
  const { name, args } = call;
  const text = await hooks.reword({ name, args, ok: given.ok ?? true, output: given.text });
  if (text === given.text) return given;
  const onlyAdds = text.includes(given.text);
  const kept = Object.entries(given.details ?? {}).filter(
    ([key]) => onlyAdds || DETAILS_APART_FROM_TEXT.includes(key),
  );
  return { ...given, text, details: { ...Object.fromEntries(kept), isReworded: true } };
}

async function runCall(call: PendingCall, bench: Workbench): Promise<Halt | undefined> {
  const startedAt = nowMs();
  const secrets = bench.secrets();
  const context = contextOf(call, bench, secrets);
  const meant = meantCall(call);
  const given = await execute(meant, bench, context);
  if (given instanceof NeedsAnswer) return newAsk(call.id, given.question);
  const output = bench.hooks ? await reworded(meant, given, bench.hooks) : given;
  const safe = clip(redactOutput(output.text, secrets), MAX_RESULT_LENGTH);
  const text = withoutPersonalData(safe, bench.config.personalData);
  bench.onResult(call, {
    ok: output.ok ?? true,
    output: text,
    shownBytes: Buffer.byteLength(text) > bench.maxResultBytes ? bench.maxResultBytes : undefined,
    durationMs: Math.round(nowMs() - startedAt),
    details: output.details && redactValues(output.details, secrets),
    media: output.media,
    seen: context.files.seenNow(),
  });
  return output.endsRun ? "normal" : undefined;
}

/** Neighbouring reads share a batch. Any other call has one to itself. */
function inBatches(calls: readonly PendingCall[]): PendingCall[][] {
  function isRead(call?: PendingCall): boolean {
    const tool = call && findTool(meantCall(call).name);
    return tool?.effect === "read" && !tool.runsAlone;
  }
  const batches: PendingCall[][] = [];
  for (const call of calls) {
    const last = batches.at(-1);
    if (last && isRead(call) && isRead(last[0])) last.push(call);
    else batches.push([call]);
  }
  return batches;
}

const MAX_PARALLEL_READS = 8;

async function runBatch(batch: PendingCall[], bench: Workbench): Promise<Halt | undefined> {
  const waiting = batch.entries();
  const halts: (Halt | undefined)[] = [];
  const lanes = batch.slice(0, MAX_PARALLEL_READS).map(async () => {
    for (const [index, call] of waiting) halts[index] = await runCall(call, bench);
  });
  // Only a failure to store a result rejects. Even then, nothing may still be running afterwards.
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
  return halts.find(Boolean);
}

/** Gives every call exactly one result, also after a cancel, until one has to ask the user. */
export async function runCalls(
  calls: readonly PendingCall[],
  bench: Workbench,
): Promise<Halt | undefined> {
  let ending: Halt | undefined;
  for (const batch of inBatches(calls)) {
    const halt = await runBatch(batch, bench);
    if (typeof halt === "object") return halt;
    ending ??= halt;
  }
  return ending;
}
