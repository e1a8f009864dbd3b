// What a server finds wrong with a document's present text, whether it pushes that or is asked.
import { sleep } from "../../platform/async.ts";
import { array, integer, isArray, object, optional, string } from "../../protocol/schema.ts";
import { parse, tryParse, withDefault } from "../../protocol/schema.ts";
import type { Connection } from "./connection.ts";
import type { Document, Documents } from "./documents.ts";
import { field, listOf } from "../../protocol/loose.ts";
import { fileOf, rangeSchema, type Range } from "./shapes.ts";

export const ERROR = 1;
export const WARNING = 2;
const HINT = 4;

export interface Diagnostic {
  range: Range;
  severity: number;
  message: string;
  /** As the server gave it, and wants it back with a request for code actions. */
  original: unknown;
}

const diagnosticSchema = object({
  range: rangeSchema,
  severity: withDefault(integer(), ERROR),
  message: string(),
});
const publicationSchema = object({ uri: string(), version: optional(integer()) });

const placeSchema = object({ line: integer({ min: 1 }), offset: integer({ min: 1 }) });
const tsserverSchema = array(
  object({
    start: placeSchema,
    end: placeSchema,
    text: string(),
    category: string(),
    code: optional(integer()),
  }),
);

const PULL = "textDocument/diagnostic";
const TSSERVER_REQUEST = "typescript.tsserverRequest";
const TSSERVER_SEVERITIES: Record<string, number> = { error: ERROR, warning: WARNING };
const POLL_MS = 10;
/** A pushed list may be followed by a fuller one. An empty one of no version often is. */
const QUIET_MS = 100;
const DOUBTFUL_QUIET_MS = 500;
/** While earlier texts are unanswered, a list of no version may be about one of those. */
const BEHIND_QUIET_MS = 3000;

interface Publication {
  version: number;
  items: unknown[];
  trustedAt: number;
  /** How many of the document's texts count as answered. */
  answerCount: number;
}

function quietFor(hasVersion: boolean, isBehind: boolean, isEmpty: boolean): number {
  if (hasVersion) return QUIET_MS;
  if (isBehind) return BEHIND_QUIET_MS;
  return isEmpty ? DOUBTFUL_QUIET_MS : QUIET_MS;
}

function readDiagnostics(items: unknown[]): Diagnostic[] {
  return items.flatMap((original) => {
    const diagnostic = tryParse(diagnosticSchema, original);
    return diagnostic ? [{ ...diagnostic, original }] : [];
  });
}

function fromTsserver(answer: unknown): unknown[] {
  return parse(tsserverSchema, field(answer, "body")).map(({ start, end, ...rest }) => ({
    range: {
      start: { line: start.line - 1, character: start.offset - 1 },
      end: { line: end.line - 1, character: end.offset - 1 },
    },
    severity: TSSERVER_SEVERITIES[rest.category] ?? HINT,
    message: rest.text,
    code: rest.code,
  }));
}

export class Diagnostics {
  private readonly pushed = new WeakMap<Document, Publication>();
  private readonly pulled = new WeakMap<Document, { revision: number; found: Diagnostic[] }>();

  constructor(
    private readonly connection: Connection,
    private readonly documents: Documents,
  ) {
    connection.onDiagnostics = (params) => this.receive(params);
  }

  /** Waits for an answer about this very version, until the signal aborts. */
  async of(document: Document, signal: AbortSignal): Promise<Diagnostic[]> {
    // A server may register for pulls at any moment, and then never pushes.
    while (!this.canAsk) {
      const latest = this.pushed.get(document);
      if (latest?.version === document.version && performance.now() >= latest.trustedAt) {
        // A server may pass over a text that has been replaced.
        latest.answerCount = document.textCount;
        return readDiagnostics(latest.items);
      }
      this.connection.throwIfEnded();
      signal.throwIfAborted();
      await sleep(POLL_MS, signal);
    }
    const { revision } = this.documents;
    const known = this.pulled.get(document);
    if (known?.revision === revision) return known.found;
    const found = readDiagnostics(await this.ask(document, signal));
    this.pulled.set(document, { revision, found });
    return found;
  }

  /** Whether `of` has an answer to give, or can ask for one. */
  isAtHand(document: Document): boolean {
    return this.canAsk || this.pushed.get(document)?.version === document.version;
  }

  private get canPull(): boolean {
    const { connection } = this;
    return Boolean(connection.capability("diagnosticProvider")) || connection.hasRegistered(PULL);
  }

  /** typescript-language-server pushes in parts and with no version, but passes questions on. */
  private get canAsk(): boolean {
    const commands = listOf(this.connection.capability("executeCommandProvider", "commands"));
    return this.canPull || commands.includes(TSSERVER_REQUEST);
  }

  private async ask({ uri }: Document, signal: AbortSignal): Promise<unknown[]> {
    if (this.canPull) {
      const report = await this.connection.request(PULL, { textDocument: { uri } }, signal);
      return listOf(field(report, "items"));
    }
    const answers = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"].map((name) => {
      const params = { command: TSSERVER_REQUEST, arguments: [name, { file: uri }] };
      return this.connection.request("workspace/executeCommand", params, signal);
    });
    return (await Promise.all(answers)).flatMap(fromTsserver);
  }

  private receive(params: unknown): void {
    const { uri = "", version } = tryParse(publicationSchema, params) ?? {};
    const document = this.documents.get(fileOf(uri) ?? "");
    const items = field(params, "diagnostics");
    if (!document || !isArray(items) || (version ?? document.version) !== document.version) return;
    const { textCount } = document;
    const answerCount = Math.min(textCount, (this.pushed.get(document)?.answerCount ?? 0) + 1);
    const quietMs = quietFor(version !== undefined, answerCount < textCount, items.length === 0);
    const trustedAt = performance.now() + quietMs;
    this.pushed.set(document, { version: document.version, items, trustedAt, answerCount });
  }
}
