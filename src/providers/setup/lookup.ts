// Asks a backend a small question, such as which models it has.
import type { Profile } from "../../config/models.ts";
import { deadline } from "../../platform/async.ts";
import { readUpTo, sendRequest } from "../../platform/http-client.ts";
import { tryParseJson } from "../../protocol/schema.ts";
import { networkError } from "../classify.ts";
import { acceptedBody } from "../event-stream.ts";
import { ModelError } from "../model-error.ts";

const MAX_ANSWER_BYTES = 32 * 1024 * 1024;

export interface Asking {
  profile: Profile;
  headers: Record<string, string>;
  timeoutMs: number;
  signal: AbortSignal;
}

/** With a body it is a POST. Any failure is a ModelError. */
export async function lookUp(
  { profile, headers, timeoutMs, signal }: Asking,
  url: URL,
  body?: object,
): Promise<unknown> {
  const sent = body
    ? ({ method: "POST", body: Buffer.from(JSON.stringify(body)) } as const)
    : ({ method: "GET" } as const);
  // Whatever listens there may answer without end, and never fall silent.
  const limit = deadline(2 * timeoutMs, signal);
  try {
    const response = await sendRequest({
      ...sent,
      url,
      headers: { "accept-encoding": "gzip", ...headers },
      timeoutMs,
      signal: limit.signal,
    });
    const bytes = await readUpTo(await acceptedBody(response, profile), MAX_ANSWER_BYTES);
    const answer = tryParseJson(String(bytes));
    if (answer === undefined) throw new ModelError("wrong_address", "its answer is not JSON");
    return answer;
  } catch (error) {
    throw networkError(error, { ...profile, timeoutMs }, false);
  } finally {
    limit.clear();
  }
}
