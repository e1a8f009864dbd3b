// The lsp tool: opens the file in its server, and carries out one op.
import { METHOD_NOT_FOUND, RpcError } from "../../../platform/json-rpc.ts";
import { MODE, TOOL } from "../../../protocol/names.ts";
import { SchemaError } from "../../../protocol/schema.ts";
import { clip, oneLine } from "../../../protocol/text.ts";
import { NeedsAnswer } from "../../../tools/asking.ts";
import type { LspInput } from "../../../tools/lsp.ts";
import { checkPermission } from "../../../tools/permission-check.ts";
import { readFile } from "../../../tools/read-file.ts";
import { isDisabled } from "../../../tools/registry.ts";
import { ToolError, type ToolContext, type ToolOutput } from "../../../tools/tool.ts";
import { readText } from "../documents.ts";
import { faultOf, type ServerPool } from "../pool.ts";
import type { LanguageServer } from "../server.ts";
import { withTimeLimit } from "../timing.ts";
import { editsOfAction, listActions } from "./actions.ts";
import { Call } from "./call.ts";
import { byFile, formatEdits, renameEdits, writeEdits, type FileEdits } from "./changes.ts";
import { hierarchy, hover, locations, problems, symbols } from "./queries.ts";

const OPS: Record<LspInput["op"], (call: Call) => Promise<string | FileEdits[]>> = {
  definition: (call) => locations(call, "definition"),
  references: (call) => locations(call, "references", { context: { includeDeclaration: true } }),
  implementations: (call) => locations(call, "implementation"),
  callers: (call) => hierarchy(call, "incomingCalls", "from"),
  callees: (call) => hierarchy(call, "outgoingCalls", "to"),
  hover,
  symbols,
  diagnostics: problems,
  actions: listActions,
  apply_action: async (call) => byFile(await editsOfAction(call), call),
  rename: renameEdits,
  format: formatEdits,
};
const WRITING_OPS: readonly LspInput["op"][] = ["apply_action", "rename", "format"];
const MAX_REFUSAL_LENGTH = 300;

function requireWriting({ op }: LspInput, { mode, config }: ToolContext): void {
  if (mode !== MODE.work) throw new ToolError(`${op} changes files, which ${mode} mode does not.`);
  if (isDisabled(TOOL.strReplace, config)) {
    throw new ToolError(`${op} edits files, and the user has turned ${TOOL.strReplace} off.`);
  }
}

function explain(
  error: unknown,
  { op }: LspInput,
  server: LanguageServer,
  isLate: boolean,
): unknown {
  if (error instanceof ToolError || error instanceof NeedsAnswer) return error;
  const { name } = server;
  const fault = faultOf(server);
  if (fault) return new ToolError(`${fault} Use grep instead.`);
  if (isLate) return new ToolError(`${name} did not answer in time. Try later, or use grep.`);
  if (error instanceof SchemaError) return new ToolError(`${name} gave a malformed answer.`);
  if (!(error instanceof RpcError)) return error;
  if (error.code === METHOD_NOT_FOUND) return new ToolError(`${name} does not offer ${op}.`);
  return new ToolError(`${name} refused: ${clip(oneLine(error.message), MAX_REFUSAL_LENGTH)}`);
}

export async function runTool(
  input: LspInput,
  pool: ServerPool,
  context: ToolContext,
): Promise<ToolOutput> {
  const { files } = context;
  if (WRITING_OPS.includes(input.op)) requireWriting(input, context);
  checkPermission(readFile, { path: input.path }, context);
  const { file, stats } = files.forReading(input.path);
  files.requireRegular(file, stats);
  const name = files.display(file);
  const { server, faults } = await pool.choose(file, context);
  if (!server) {
    const none = `No language server for ${name} is installed, or it needs the folder to be trusted.`;
    throw new ToolError(`${faults.join(" ") || none} Use grep instead.`);
  }
  const answer = await withTimeLimit(server.times.queryMs, context.signal, (signal) =>
    server
      .inTurn(signal, async () => {
        await server.prepareForQuery(signal);
        const text = readText(file);
        if (text === undefined) throw new ToolError(`${name} is too large, or is not text.`);
        const document = server.documents.set(file, text);
        return OPS[input.op](new Call(input, context, server, document, signal));
      })
      .catch((error: unknown) => {
        context.signal.throwIfAborted();
        throw explain(error, input, server, signal.aborted);
      }),
  );
  return typeof answer === "string" ? { text: answer } : writeEdits(answer, context);
}
