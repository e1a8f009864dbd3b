// Cheap checks for a file that no server covers. None runs its code, or loads any from the project.
import { parse as parsePath } from "node:path";
import { compileFunction } from "node:vm";
import { runProgram } from "../../platform/command.ts";
import { messageOf } from "../../protocol/errors.ts";
import { JsoncError, parseJsonc } from "../../protocol/jsonc.ts";
import { tryParseJson } from "../../protocol/schema.ts";
import { siteFor } from "../../tools/commands/launch.ts";
import { countLineFeeds } from "../../tools/files/editable-text.ts";
import type { ToolContext } from "../../tools/tool.ts";
import { extensionOf } from "./languages.ts";
import { Programs } from "./programs.ts";
import type { Found } from "./report.ts";
import type { TextChange } from "./server-check.ts";

interface Fault {
  line: number;
  column?: number;
  message: string;
}

/** Gives the first fault, and throws where it cannot tell. */
type Checker = (
  text: string,
  change: TextChange,
  context: ToolContext,
) => Fault | undefined | Promise<Fault | undefined>;

interface Parser {
  program: string;
  args: string[];
  /** Reads its output, with the groups `line`, `message` and perhaps `column`. */
  fault: RegExp;
}

const MAX_OUTPUT_LENGTH = 1_000_000;
/** The search for a fault holds the event loop, and is much slower than JSON.parse. */
const MAX_JSON_LENGTH = 1_000_000;
const USUALLY_COMMENTED =
  /\.jsonc$|[\\/](\.(vscode|devcontainer|br0agent|zed)[\\/].*|([jt]sconfig|\.?devcontainer|deno|turbo|\.\w+rc)[^\\/]*)$/i;
const STRING_OR_EXTRA = /"(?:\\.|[^"\\])*"|(\/[/*]|,\s*[\]}])/g;
const MAY_BE_MODULE = /\b(import|export|await)\b/;

const NODE: Parser = {
  program: process.execPath,
  args: ["--input-type=module", "--check"],
  fault: /^\[stdin\]:(?<line>\d+)$[^]*^SyntaxError: (?<message>.*)/m,
};
const PYTHON_SCRIPT = `import sys
try: compile(sys.stdin.buffer.read().decode(), "", "exec")
except SyntaxError as error: sys.exit("%d:%d: %s" % (error.lineno, error.offset or 1, error.msg))`;
const PYTHON: Parser = {
  program: "python3",
  args: ["-I", "-S", "-W", "ignore", "-c", PYTHON_SCRIPT],
  fault: /^(?<line>\d+):(?<column>\d+): (?<message>.*)/m,
};
const BASH: Parser = {
  program: "bash",
  args: ["--norc", "-O", "extglob", "-n"],
  fault: /: line (?<line>\d+): (?!warning)(?<message>.*)/,
};
const GOFMT: Parser = {
  program: "gofmt",
  args: ["-e", "-l"],
  fault: /:(?<line>\d+):(?<column>\d+): (?<message>.*)/,
};

async function runParser(
  { program: name, args, fault }: Parser,
  text: string,
  context: ToolContext,
): Promise<Fault | undefined> {
  const programs = new Programs(context, context.files.primary);
  const program = name === process.execPath ? name : programs.findInstalled(name);
  if (!program) return undefined;
  let output = "";
  const { exitCode } = await runProgram(
    { program, args },
    {
      ...(await siteFor(context)),
      // Away from the project, whose files could tell a version manager what to run.
      cwd: parsePath(program).root,
      env: { ...programs.environment(false), NODE_OPTIONS: "", BASH_ENV: "", LC_ALL: "C" },
      input: Buffer.from(text),
      timeoutMs: context.config.shell.timeoutMs,
      signal: context.signal,
      onOutput(bytes) {
        if (output.length < MAX_OUTPUT_LENGTH) output += bytes.toString();
      },
    },
  );
  if (exitCode === 0) return undefined;
  const { line, column = 1, message } = fault.exec(output)?.groups ?? {};
  if (message === undefined) throw new Error(`${name} gave no verdict`);
  return { line: Number(line), column: Number(column), message };
}

function checkJson(text: string, { file, before = "{}" }: TextChange): Fault | undefined {
  if (text.trim() === "" || tryParseJson(text) !== undefined) return undefined;
  if (text.length > MAX_JSON_LENGTH) throw new Error("It is too long to look through.");
  try {
    parseJsonc(text);
  } catch (error) {
    if (error instanceof JsoncError) return { line: error.line, message: error.message };
    throw error;
  }
  if (USUALLY_COMMENTED.test(file) || tryParseJson(before) === undefined) return undefined;
  const extra = [...text.matchAll(STRING_OR_EXTRA)].find((match) => match[1]);
  const line = countLineFeeds(text.slice(0, extra?.index)) + 1;
  return extra && { line, message: "JSON allows no comment, and no comma after the last item" };
}

function scriptFault(text: string): Fault | undefined {
  try {
    compileFunction(text.replace(/^#!/, "//"), [], { filename: "script" });
    return undefined;
  } catch (error) {
    const line = /^script:(\d+)/.exec(error instanceof Error ? String(error.stack) : "")?.[1];
    if (line === undefined) throw error;
    return { line: Number(line), message: messageOf(error) };
  }
}

const checkJavaScript: Checker = async (text, { file }, context) => {
  const asScript = scriptFault(text);
  const mayBeModule = asScript && extensionOf(file) !== ".cjs" && MAY_BE_MODULE.test(text);
  const fault = mayBeModule ? await runParser(NODE, text, context) : asScript;
  if (fault?.message === "Unexpected token '<'") throw new Error("It may be JSX.");
  return fault;
};

const checkShell: Checker = (text, _change, context) =>
  /^#!(?!.*\b(ba|da)?sh\b)/.test(text) ? undefined : runParser(BASH, text, context);

const CHECKERS: Record<string, Checker> = {
  ".json": checkJson,
  ".jsonc": checkJson,
  ".js": checkJavaScript,
  ".mjs": checkJavaScript,
  ".cjs": checkJavaScript,
  ".py": (text, _change, context) => runParser(PYTHON, text, context),
  ".go": (text, _change, context) => runParser(GOFMT, text, context),
  ".sh": checkShell,
  ".bash": checkShell,
};

export function hasSyntaxCheck(file: string): boolean {
  return extensionOf(file) in CHECKERS;
}

/** Only the first fault can be seen, so a text that already had one gives nothing. */
export async function checkSyntax(change: TextChange, context: ToolContext): Promise<Found[]> {
  const { file, movedFrom, before = movedFrom?.text, after } = change;
  const checker = CHECKERS[extensionOf(file)];
  if (!checker || after === undefined) return [];
  try {
    const fault = await checker(after, change, context);
    if (!fault || (before && (await checker(before, change, context)))) return [];
    const { line, column = 1, message } = fault;
    return [{ file, line, column, severity: "error", message }];
  } catch {
    return [];
  }
}
