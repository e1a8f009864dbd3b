// What the server needs of the app, which lies below it in the order of imports.
import type { Answer } from "../../../agent/answers.ts";
import type { Seat } from "../../../agent/extensions.ts";
import type { Runner } from "../../../agent/runner.ts";
import type { Services } from "../../../agent/services.ts";
import type { GoingBack } from "../../../agent/undo/going-back.ts";
import type { FileHistory } from "../../../agent/undo/history.ts";
import type { Placement } from "../../../config/folders.ts";
import type { SessionView } from "../../../protocol/api.ts";
import type { ApprovalLevel } from "../../../protocol/asks.ts";
import type { AddedCommand } from "../../../protocol/extensions.ts";
import type { Mode } from "../../../protocol/names.ts";
import type { ThinkingLevel } from "../../../protocol/records.ts";
import type { Session } from "../../../sessions/session.ts";

export interface Change extends Placement {
  title?: string;
  mode?: Mode;
  model?: string;
  thinking?: ThinkingLevel;
  approvalLevel?: ApprovalLevel;
}

export interface Engine {
  services: Services;
  createSession(request: Change): Session;
  update(sessionId: string, change: Change): Promise<unknown>;
  chat(request: { sessionId: string; message: string }): Promise<unknown>;
  resume(sessionId: string): Promise<unknown>;
  answer(sessionId: string, answer: Answer): Promise<void>;
  cancel(sessionId: string): Promise<boolean>;
  commands(seat: Seat): Promise<AddedCommand[]>;
  releaseServers(sessionId: string): Promise<void>;
  runner(sessionId: string): Promise<Runner>;
  fileHistory(sessionId: string): Promise<FileHistory>;
  goBack<Result>(sessionId: string, how: (back: GoingBack) => Promise<Result>): Promise<Result>;
}

export interface Host {
  app: Engine;
  wholeSessions: {
    fork(sessionId: string): Promise<SessionView>;
    delete(sessionId: string): Promise<void>;
  };
  /** For new sessions, in place of the default. */
  model?: string;
  /** What to tell a user whose run has failed on the profile that br0agent came with. */
  setupAdvice: string;
  warn(message: string): void;
}
