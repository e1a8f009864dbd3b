// Lines in and lines out, with no colour and no cursor: for pipes, and for a dumb terminal.
import { createInterface } from "node:readline";
import { sleep } from "../../../platform/async.ts";
import { AppError } from "../../../protocol/errors.ts";
import { forTerminal, warn } from "../../terminal.ts";
import { Inbox } from "./inbox.ts";
import { NOTICE_MS, type Owner, type Query, type Terminal, type Tone } from "./terminal.ts";

export class PlainTerminal implements Terminal {
  readonly hasScreen = false;
  readonly inbox = new Inbox();
  private isMidLine = false;
  private hasUnfinishedInput = false;

  start(owner: Owner): void {
    const lines = createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity });
    lines.on("line", (line) => this.inbox.add(line.replace(/^\ufeff/, "")));
    for (const ending of ["close", "error"]) lines.on(ending, () => this.inbox.end());
    process.stdin.on("data", (chunk) => (this.hasUnfinishedInput = !/[\r\n]$/.test(String(chunk))));
    process.stdout.once("error", () => owner.leave());
  }

  print(text: string, tone?: Tone): void {
    this.endLine();
    if (tone === "error") warn(text);
    else this.stream(`${text}\n`);
  }

  stream(text: string): void {
    const safe = forTerminal(text);
    if (safe === "") return;
    process.stdout.write(safe);
    this.isMidLine = !safe.endsWith("\n");
  }

  async ask({ label, kind, isSecret }: Query, signal: AbortSignal): Promise<string | undefined> {
    const { inbox } = this;
    const isEchoed = process.stdin.isTTY;
    if (isSecret && isEchoed) {
      const advice = "Name a variable as the apiKey in models.json, or use a full terminal.";
      throw new AppError("bad_request", `A key would show here as it is typed. ${advice}`);
    }
    const first = kind === "unforeseen" ? await this.countTypedAhead(signal) : 0;
    const canWait = (): boolean => !inbox.hasEnded && !signal.aborted;
    if (inbox.lines.length <= first && !canWait()) return undefined;
    this.stream(label);
    signal.addEventListener("abort", () => inbox.wake(), { once: true });
    while (inbox.lines.length <= first && canWait()) await inbox.changed();
    const answer = signal.aborted ? undefined : inbox.takeAt(first);
    this.stream(`${isSecret || isEchoed ? "" : (answer ?? "")}\n`);
    return answer;
  }

  takeBackQueue(): void {}

  remember(): void {}

  redraw(): void {}

  lend(): Promise<void> {
    return Promise.reject(new AppError("bad_request", "That needs a full terminal."));
  }

  close(): void {
    this.endLine();
  }

  endLine(): void {
    if (this.isMidLine) this.stream("\n");
  }

  private async countTypedAhead(signal: AbortSignal): Promise<number> {
    if (!this.inbox.hasEnded) await sleep(NOTICE_MS, signal);
    // One more turn of the loop takes in the lines that came during a stall.
    await new Promise((resolve) => setImmediate(resolve));
    return this.inbox.lines.length + Number(this.hasUnfinishedInput);
  }
}
