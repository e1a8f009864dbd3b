// The scratchpad's process, as br0agent sees it.
import { promises as fs } from "node:fs";
import { startProgram, type Site } from "../../platform/command.ts";
import { RpcPeer, splitFrames } from "../../platform/json-rpc.ts";
import { packageFile } from "../../platform/package.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import type { InnerOutcome, ToolContext } from "../tool.ts";
import { Resident } from "./resident.ts";

export interface AskedCall {
  name: string;
  args: JsonObject;
  answer(outcome: InnerOutcome): void;
}

/** The inspector cannot evaluate an `import()`, and the bundler would rewrite one. */
const LOADER = "globalThis.load = (name) => import(name);";
const TOO_LATE = "A tool can be used only while the call that awaits it is running.";

export class Scratchpad {
  private readonly asked: AskedCall[] = [];
  private readonly peer: RpcPeer;

  private constructor(
    readonly resident: Resident,
    send: (text: string) => void,
  ) {
    this.peer = new RpcPeer({
      send: (message) => send(`${JSON.stringify(message)}\n`),
      onRequest: (name, args) =>
        new Promise((answer) => {
          if (resident.ending) return answer({ ok: false, output: TOO_LATE });
          this.asked.push({ name, args: isObject(args) ? args : {}, answer });
          resident.wake();
        }),
    });
  }

  static async start(site: Site, context: ToolContext): Promise<Scratchpad> {
    const resident = new Resident(context.secrets());
    // As text, so that `require` looks in the project, and a sandbox need not see our own files.
    const source = await fs.readFile(packageFile("dist", "scratchpad.js"), "utf8");
    const script = `${LOADER}(() => {${source}\n})()`;
    const invocation = { program: process.execPath, args: ["-e", script] };
    const start = { ...site, channelCount: 1, onOutput: resident.hear };
    const group = await startProgram(invocation, start);
    const [channel] = group.channels;
    const scratchpad = new Scratchpad(resident, (text) => channel?.write(text));
    channel?.on(
      "data",
      splitFrames("\n", (text) => scratchpad.peer.receive(text)),
    );
    const facts = { command: "JavaScript scratchpad", cwd: site.cwd, kind: "scratchpad" } as const;
    resident.moveIn(group, facts, context);
    return scratchpad;
  }

  takeCall(): AskedCall | undefined {
    return this.asked.shift();
  }

  evaluate(code: string, tools: string[]): void {
    this.resident.ending = undefined;
    this.peer.notify("evaluate", { code, tools, key: this.resident.key });
  }
}
