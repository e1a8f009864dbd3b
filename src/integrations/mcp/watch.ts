// Keeps the time of one request.
import type { JsonObject } from "../../protocol/schema.ts";
import { formatDuration } from "../../protocol/text.ts";

export const DECLINED = { action: "decline" };

export interface RequestOptions {
  /** For any one silence. Progress starts it afresh, and a wait for the user does not count. */
  timeoutMs: number;
  signal?: AbortSignal;
  onProgress?(params: unknown): void;
  /** Gives the user's answer to a form. */
  onForm?(params: unknown): Promise<JsonObject>;
}

export class Watch {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly timer: NodeJS.Timeout;
  private openForms = 0;

  constructor(private readonly options: RequestOptions) {
    this.timer = setTimeout(() => this.giveUp(), options.timeoutMs);
    options.signal?.addEventListener("abort", this.passOn);
    if (options.signal?.aborted) this.passOn();
  }

  noteProgress(params: unknown): void {
    this.timer.refresh();
    this.options.onProgress?.(params);
  }

  async fillIn(form: unknown): Promise<JsonObject> {
    this.openForms++;
    const answer = await this.options.onForm?.(form);
    this.openForms--;
    this.timer.refresh();
    return answer ?? DECLINED;
  }

  end(): void {
    clearTimeout(this.timer);
    this.options.signal?.removeEventListener("abort", this.passOn);
  }

  private readonly passOn = (): void => this.controller.abort(this.options.signal?.reason);

  private giveUp(): void {
    if (this.openForms > 0) return;
    const silence = formatDuration(this.options.timeoutMs);
    this.controller.abort(new Error(`it did not answer within ${silence}`));
  }
}
