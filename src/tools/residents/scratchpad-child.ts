// The scratchpad's own process. It evaluates as a browser's console does: `await` works at the top,
// and a `const` may be declared again.
import { Session, type Runtime } from "node:inspector";
import { Socket } from "node:net";
import { inspect } from "node:util";
import { RpcPeer, splitFrames } from "../../platform/json-rpc.ts";
import { isArray, isObject } from "../../protocol/schema.ts";
import { endMark } from "./end-marks.ts";

/** Node 18 has this, though its types do not say so. */
declare const process: NodeJS.Process & { getActiveResourcesInfo(): string[] };

const LASTING_WORK = /^(Timeout|ProcessWrap|TCP|FSReq)/;
const CANNOT_IMPORT = /^(A dynamic import callback|Cannot use import statement)/;
const HOLDER = "br0agent.value";
const HOLD = `(value) => { globalThis[Symbol.for("${HOLDER}")] = value; }`;

const write = process.stdout.write.bind(process.stdout);
const inspector = new Session();
const channel = new Socket({ fd: 3 });
const peer = new RpcPeer({
  send: (message) => channel.write(`${JSON.stringify(message)}\n`),
  onNotification: (_method, params) => void serve(params),
});

function post(method: string, params: object): Promise<Runtime.EvaluateReturnType> {
  return new Promise((resolve, reject) => {
    inspector.post(method, params, (error, result) =>
      error ? reject(error) : resolve(result as Runtime.EvaluateReturnType),
    );
  });
}

/** The inspector gives a description of a value, which only it can turn back into the value. */
async function valueOf(remote: Runtime.RemoteObject): Promise<unknown> {
  const { objectId } = (await post("Runtime.evaluate", { expression: "globalThis" })).result;
  await post("Runtime.callFunctionOn", {
    objectId,
    functionDeclaration: HOLD,
    arguments: [remote],
  });
  return Reflect.get(globalThis, Symbol.for(HOLDER));
}

async function evaluate(expression: string): Promise<unknown> {
  const asked = { expression, replMode: true, awaitPromise: true, objectGroup: "call" };
  const { result, exceptionDetails } = await post("Runtime.evaluate", asked);
  const value = valueOf(exceptionDetails?.exception ?? result);
  if (exceptionDetails) throw await value;
  return value;
}

function describeError(error: unknown): string {
  if (!(error instanceof Error)) return `Uncaught ${inspect(error)}`;
  if (CANNOT_IMPORT.test(error.message)) return 'There is no import here. Use await load("name").';
  const place = /at (?:.* \()?<anonymous>:(\d+)/.exec(error.stack ?? "")?.[1];
  return `Uncaught ${error.name}: ${error.message}${place ? ` (line ${place})` : ""}`;
}

function offerTools(names: unknown[]): void {
  const caller = (name: string) => async (args: unknown) => {
    const answer = await peer.request(name, args ?? {});
    if (isObject(answer) && answer.ok) return answer.output;
    throw new Error(String(isObject(answer) ? answer.output : answer));
  };
  const tools = Object.fromEntries(names.map(String).map((name) => [name, caller(name)]));
  Object.assign(globalThis, { tools });
}

async function serve(params: unknown): Promise<void> {
  if (!isObject(params) || !isArray(params.tools)) return;
  offerTools(params.tools);
  let status = 0;
  try {
    const value = await evaluate(String(params.code));
    const shown =
      typeof value === "string" ? value : inspect(value, { depth: 4, breakLength: 100 });
    if (value !== undefined) write(`${shown}\n`);
  } catch (error) {
    status = 1;
    write(`${describeError(error)}\n`);
  }
  inspector.post("Runtime.releaseObjectGroup", { objectGroup: "call" });
  const work = process.getActiveResourcesInfo().filter((kind) => LASTING_WORK.test(kind));
  write(endMark(String(params.key), status, work.length));
}

inspector.connect();
process.on("uncaughtException", (error) => write(`${describeError(error)}\n`));
channel.on(
  "data",
  splitFrames("\n", (text) => peer.receive(text)),
);
channel.on("close", () => process.exit());
