// Turns a profile's key and headers into values, and knows which values must never be shown.
import { homedir } from "node:os";
import { rememberingLast } from "../platform/memo.ts";
import { defaultShell } from "../platform/shell.ts";
import { AppError } from "../protocol/errors.ts";
import type { Environment } from "./expand.ts";
import type { Profile } from "./models.ts";
import type { PeerSettings } from "./peers.ts";

export interface ResolvedCredentials {
  apiKey: string;
  headers: Record<string, string>;
}

const REFERENCE = /\$\{([A-Za-z_]\w*)\}|(?<!\S)\$([A-Za-z_]\w*)(?!\S)/g;
const SECRET_HEADER = /auth|key|token|secret|cookie|pass/i;
const COMMAND_TIMEOUT_MS = 30_000;
/** A command may mint a token that expires, so its answer is kept only briefly. */
const COMMAND_CACHE_MS = 60_000;
/** Shorter values, and the dummies that local engines take, are words that must stay readable. */
const MIN_SECRET_LENGTH = 8;
const DUMMY_KEY = /^([a-z]{1,15}|lm-studio|not-needed|sk-no-key-required)$/i;
/** A variable such as KEY_FILE holds a path or an address, and an unset one stays as typed. */
const NO_SECRET = /^(\/|[a-z]:\\|https?:\/\/[^@?]*$)|\$\{?[A-Z_]{3}/i;

/** Some vendors' examples put the key in the address. */
function typedSecrets({
  apiKey,
  headers,
  baseUrl,
}: Pick<Profile, "apiKey" | "headers" | "baseUrl">): string[] {
  const url = /[?@]/.test(baseUrl) ? new URL(baseUrl) : undefined;
  const named = [...Object.entries(headers), ...(url?.searchParams ?? [])];
  const values = named.filter(([name]) => SECRET_HEADER.test(name)).map(([, value]) => value);
  return [apiKey, url?.password ?? "", ...values];
}

export class Credentials {
  private readonly commandAnswers = new Map<string, { value: string; at: number }>();
  private readonly resolved = new Set<string>();

  constructor(
    private readonly environment: Environment,
    private readonly profiles: () => readonly Profile[],
  ) {}

  /** The tokens that MCP servers and remote agents are given are hidden as keys are. */
  learn(peers: readonly PeerSettings[]): void {
    for (const peer of peers) {
      const given = "url" in peer ? { baseUrl: peer.url, headers: peer.headers } : undefined;
      const headers = "env" in peer ? peer.env : {};
      const secrets = typedSecrets({ apiKey: "", baseUrl: "", headers, ...given });
      for (const secret of secrets.filter((one) => !NO_SECRET.test(one))) this.resolved.add(secret);
    }
  }

  async resolve(profile: Profile, signal: AbortSignal): Promise<ResolvedCredentials> {
    const apiKey = await this.valueOf(profile.apiKey, `The apiKey of ${profile.label}`, signal);
    for (const secret of typedSecrets({ ...profile, apiKey, headers: {} })) {
      this.resolved.add(secret);
    }
    const headers: Record<string, string> = {};
    for (const [name, typed] of Object.entries(profile.headers)) {
      const value = await this.valueOf(typed, `The header ${name} of ${profile.label}`, signal);
      if (SECRET_HEADER.test(name)) this.resolved.add(value);
      headers[name.toLowerCase()] = value;
    }
    return { apiKey, headers };
  }

  /** Every key known so far, longest first. No command is run to find one. */
  secrets(): string[] {
    return this.gather(this.profiles(), this.resolved.size);
  }

  private readonly gather = rememberingLast(
    (profiles: readonly Profile[], _resolvedCount: number) => {
      const typed = profiles.flatMap(typedSecrets);
      const values = typed
        .filter((text) => !text.startsWith("!"))
        .map((text) => this.substitute(text, () => ""));
      const bare = [...values, ...this.resolved].map((value) =>
        value.replace(/^(Bearer|Basic) /i, "").trim(),
      );
      return [...new Set(bare)]
        .filter((value) => value.length >= MIN_SECRET_LENGTH && !DUMMY_KEY.test(value))
        .sort((first, second) => second.length - first.length);
    },
  );

  private substitute(typed: string, whenUnset: (name: string) => string): string {
    return typed.replace(REFERENCE, (_match, braced?: string, bare?: string) => {
      const name = braced ?? bare ?? "";
      return this.environment[name] || whenUnset(name);
    });
  }

  private async valueOf(typed: string, subject: string, signal: AbortSignal): Promise<string> {
    const fail = (problem: string): never => {
      throw new AppError("bad_models", `${subject} ${problem}.`);
    };
    const value = typed.startsWith("!")
      ? await this.runCommand(typed.slice(1), signal).catch(() => "")
      : this.substitute(typed, (name) =>
          fail(`comes from $${name}, which is not set; set it and start br0agent again`),
        );
    if (typed.startsWith("!") && value === "") {
      fail("comes from a command that failed or printed nothing; try that command in a terminal");
    }
    if (/[^\t\x20-\x7e]/.test(value.trim())) {
      fail("holds a line break or a character that HTTP cannot carry; correct it in models.json");
    }
    return value.trim();
  }

  private async runCommand(command: string, signal: AbortSignal): Promise<string> {
    const cached = this.commandAnswers.get(command);
    if (cached && Date.now() - cached.at < COMMAND_CACHE_MS) return cached.value;
    const { runShellCommand } = await import("../platform/command.ts");
    const chunks: Buffer[] = [];
    const { exitCode } = await runShellCommand({
      shell: defaultShell(),
      command,
      cwd: homedir(),
      owner: "keys",
      timeoutMs: COMMAND_TIMEOUT_MS,
      signal,
      onErrorOutput: () => {},
      onOutput: (bytes) => chunks.push(bytes),
    });
    const value = exitCode === 0 ? Buffer.concat(chunks).toString().trim() : "";
    if (value !== "") this.commandAnswers.set(command, { value, at: Date.now() });
    return value;
  }
}

export const REDACTION_MARK = "[redacted-key]";

const MIN_FRAGMENT_LENGTH = 6;
/** Where a tool has shortened text: at an ellipsis, or around a command's omitted middle. */
const CUT = /(\n\[… .{1,20} omitted …\]\n|…)/;

/** Hides the start of a key just before a cut, and the end of one just after. */
function redactAtCuts(text: string, secret: string): string {
  const parts = text.split(CUT);
  for (let length = secret.length - 1; length >= MIN_FRAGMENT_LENGTH; length--) {
    for (const [index, part] of parts.entries()) {
      if (index < parts.length - 1 && part.endsWith(secret.slice(0, length))) {
        parts[index] = part.slice(0, -length) + REDACTION_MARK;
      } else if (index > 0 && part.startsWith(secret.slice(-length))) {
        parts[index] = REDACTION_MARK + part.slice(length);
      }
    }
  }
  return parts.join("");
}

export function redact(text: string, secrets: readonly string[]): string {
  const whole = secrets.reduce((result, secret) => result.replaceAll(secret, REDACTION_MARK), text);
  return whole.includes("…") ? secrets.reduce(redactAtCuts, whole) : whole;
}
