// Proves that a profile works: one request, whose answer must stream and hold a call. The call is never run.
import type { Profile } from "../../config/models.ts";
import { isObject, object, string, tryParseJson } from "../../protocol/schema.ts";
import type { AskOptions, ModelClient } from "../client.ts";

const TOOL = {
  name: "write_file",
  description: "Create a text file.",
  parameters: object({ path: string(), content: string() }).json(),
};
const SYSTEM = "This is a connection test. Make the call that is asked for, at once.";
const PROMPT = 'Call write_file with the path "hello.txt" and the content "hi".';

export interface Proof {
  streams: boolean;
  callsTools: boolean;
}

/** A backend's refusal is a RequestFailure. */
export async function tryProfile(
  client: ModelClient,
  profile: Profile,
  options: Omit<AskOptions, "attempts">,
  withTools = true,
): Promise<Proof> {
  const request = {
    profile,
    sessionId: "connection-test",
    system: SYSTEM,
    tools: withTools ? [TOOL] : [],
    messages: [{ role: "user", text: withTools ? PROMPT : "Say hi." } as const],
    maxOutput: profile.maxOutput,
    isAside: true,
  };
  const { calls, wasWhole } = await client.ask(request, { attempts: 1, ...options });
  options.signal.throwIfAborted();
  const callsTools = calls.some(
    (call) => call.name === TOOL.name && isObject(tryParseJson(call.arguments)),
  );
  return { streams: !wasWhole, callsTools };
}
