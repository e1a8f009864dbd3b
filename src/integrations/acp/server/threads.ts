// Opens sessions for the editor, in each of the protocol's four ways, and closes them.
import { isDeepStrictEqual } from "node:util";
import { readPlacement, realPath, type Placement } from "../../../config/folders.ts";
import { Mutex } from "../../../platform/async.ts";
import { endCommands } from "../../../platform/command.ts";
import { AppError } from "../../../protocol/errors.ts";
import { field, listOf } from "../../../protocol/loose.ts";
import { array, nonBlank, object, optional, parse, string } from "../../../protocol/schema.ts";
import type { JsonObject } from "../../../protocol/schema.ts";
import { clip } from "../../../protocol/text.ts";
import type { Session } from "../../../sessions/session.ts";
import type { Editor } from "./editor.ts";
import type { Host } from "./host.ts";
import { readLoan } from "./lent-servers.ts";
import { Thread } from "./thread.ts";
import { View } from "./view.ts";

const placeSchema = object({ cwd: nonBlank(), additionalDirectories: optional(array(string())) });
const idSchema = object({ sessionId: nonBlank() });

const idIn = (params: unknown): string => parse(idSchema, params).sessionId;

export class Threads {
  private readonly open = new Map<string, Thread>();
  /** So that two requests for one session cannot leave it open twice. */
  private readonly changes = new Mutex();

  constructor(
    private readonly host: Host,
    private readonly editor: Editor,
  ) {
    editor.gone.addEventListener("abort", () => {
      for (const thread of this.open.values()) thread.abandon();
    });
  }

  named(params: unknown): Thread {
    const id = idIn(params);
    const thread = this.open.get(id);
    if (thread) return thread;
    const advice = "Load or resume it first.";
    throw new AppError("not_found", `No session "${clip(id, 80)}" is open. ${advice}`);
  }

  async create(params: unknown): Promise<JsonObject> {
    const { app, model } = this.host;
    const session = app.createSession({ ...this.placeIn(params), model });
    return { sessionId: session.id, ...(await this.adopt(session, params, 0)) };
  }

  load(params: unknown, exchanges: number): Promise<JsonObject> {
    return this.changes.run(async () => {
      const session = await this.stored(params);
      await this.release(session.id);
      await this.takeFolders(session, params);
      return this.adopt(session, params, exchanges);
    });
  }

  async fork(params: unknown): Promise<JsonObject> {
    const { app, wholeSessions } = this.host;
    const { id: sessionId } = await wholeSessions.fork((await this.stored(params)).id);
    const session = await app.services.sessions.open(sessionId);
    await this.takeFolders(session, params);
    return { sessionId, ...(await this.adopt(session, params, 0)) };
  }

  close(params: unknown): Promise<void> {
    return this.changes.run(async () => {
      const { id } = this.named(params).view.session;
      await this.release(id);
      endCommands(id);
    });
  }

  /** One that is not there counts as deleted. */
  delete(params: unknown): Promise<void> {
    const { app, wholeSessions } = this.host;
    const id = idIn(params);
    return this.changes.run(async () => {
      await this.release(id);
      if (app.services.sessions.has(id)) await wholeSessions.delete(id);
    });
  }

  private placeIn(params: unknown): Placement | undefined {
    const { cwd, additionalDirectories = [] } = parse(placeSchema, params);
    const { homes } = this.host.app.services.settings.locations;
    return readPlacement({ primary: cwd, folders: [cwd, ...additionalDirectories] }, homes);
  }

  private async stored(params: unknown): Promise<Session> {
    const { sessions, settings } = this.host.app.services;
    const cwd = realPath(parse(placeSchema, params).cwd, settings.locations.homes);
    const session = await sessions.open(idIn(params));
    const { charter, primary } = session.state;
    if (charter) {
      throw new AppError("bad_request", `This is a sub-agent; open its chat, ${charter.chatId}.`);
    }
    if (cwd === primary) return session;
    throw new AppError("bad_request", `This session works in ${primary}; open it from there.`);
  }

  /** An editor that names no more folders takes none away, and an archive's wait for the user. */
  private async takeFolders({ id, state }: Session, params: unknown): Promise<void> {
    if (!parse(placeSchema, params).additionalDirectories || state.needsConfirmation) return;
    const place = this.placeIn(params);
    const isSame = isDeepStrictEqual(new Set(place?.folders), new Set(state.folders));
    if (place && !isSame) await this.host.app.update(id, place);
  }

  private async adopt(session: Session, params: unknown, exchanges: number): Promise<JsonObject> {
    const { services } = this.host.app;
    const { servers, problems } = readLoan(listOf(field(params, "mcpServers")));
    const view = new View(services, this.editor, session);
    await view.show(exchanges).catch((error: unknown) => {
      view.close();
      throw error;
    });
    const thread = new Thread(this.host, view);
    this.open.set(session.id, thread);
    services.lentServers.set(session.id, servers);
    setImmediate(() => this.open.get(session.id) === thread && thread.greet(problems));
    return view.status.describe(session.state);
  }

  private async release(id: string): Promise<void> {
    const thread = this.open.get(id);
    this.open.delete(id);
    await thread?.close();
    await this.host.app.releaseServers(id);
  }
}
