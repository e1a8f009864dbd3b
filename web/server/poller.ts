// Keeps the lists up to date, and notices when the server stops answering.
import { messageOf } from "../../src/protocol/errors.ts";
import { shownFolder, type PageState } from "../state/page-state.ts";
import type { Store } from "../state/store.ts";
import { api, OFFLINE } from "./api.ts";
import { singleFlight } from "./single-flight.ts";

const PULSE_MS = 1000;
const SILENCE_MS = 1800;
const PULSES_PER_LISTING = 2;
const PULSES_PER_HIDDEN_LISTING = 10;

export class Poller {
  readonly refresh = singleFlight(() => this.list());
  private readonly pulse = singleFlight(() => this.checkPulse());
  private pulses = 0;

  constructor(private readonly store: Store) {}

  start(): void {
    setInterval(() => this.tick(), PULSE_MS);
    document.addEventListener("visibilitychange", () => void this.refresh());
    void this.pulse();
    void this.refresh();
  }

  private tick(): void {
    const every = document.hidden ? PULSES_PER_HIDDEN_LISTING : PULSES_PER_LISTING;
    const isDue = ++this.pulses % every === 0;
    if (isDue || !document.hidden) void this.pulse();
    if (isDue) void this.refresh();
  }

  private async checkPulse(): Promise<void> {
    const timer = setTimeout(() => this.take({ connectionProblem: OFFLINE }), SILENCE_MS);
    try {
      const launch = await api.launch();
      const { connectionProblem, sendProblem } = this.store.state;
      if (connectionProblem) void this.refresh();
      if (sendProblem === OFFLINE) this.take({ sendProblem: undefined });
      if (this.take({ launch })) {
        const at = Date.now();
        this.store.remember(
          launch.notices.map((text) => ({ key: text, text, at, isError: false, isRead: true })),
        );
      }
      this.take({ connectionProblem: undefined });
    } catch (error) {
      this.take({ connectionProblem: messageOf(error) });
    } finally {
      clearTimeout(timer);
    }
  }

  private async list(): Promise<void> {
    const reportUnlessOffline = (error: unknown): string | undefined =>
      messageOf(error) === OFFLINE ? undefined : messageOf(error);
    await Promise.all([
      api.sessions().then(
        ({ sessions, warning }) => this.take({ sessions, listWarning: warning }),
        (error: unknown) => this.take({ listWarning: reportUnlessOffline(error) }),
      ),
      api.workspaces().then(
        ({ workspaces }) => this.take({ workspaces, workspaceProblem: undefined }),
        (error: unknown) => this.take({ workspaceProblem: reportUnlessOffline(error) }),
      ),
      // The pulse reports a server that is down, and nothing else makes this fail.
      api.models().then(
        (models) => this.take({ models }),
        () => {},
      ),
    ]);
    await this.checkSubAgent();
    await this.checkTrust();
  }

  private async checkSubAgent(): Promise<void> {
    const { sessionId, sessions, connectionProblem } = this.store.state;
    if (!sessionId || connectionProblem || sessions?.some(({ id }) => id === sessionId)) return;
    const view = await api.session(sessionId).catch(() => undefined);
    this.take({ subAgent: view?.chatId ? view : undefined });
  }

  /** A folder that is still being typed, or has gone, is reported where it is used. */
  private async checkTrust(): Promise<void> {
    const askedFor = shownFolder(this.store.state);
    const view = askedFor ? await api.trust(askedFor).catch(() => undefined) : undefined;
    this.take({ trust: askedFor && view ? { askedFor, view } : undefined });
  }

  /** What is as it was keeps its identity, so nothing is drawn again. Gives whether any differed. */
  private take(fresh: Partial<PageState>): boolean {
    const known = new Map(Object.entries(this.store.state));
    const changed = Object.entries(fresh).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(known.get(key)),
    );
    if (changed.length > 0) this.store.change(Object.fromEntries(changed));
    return changed.length > 0;
  }
}
