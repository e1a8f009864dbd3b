// Holds what an agent has sent against the official SDK's JSON Schema, method by method.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ROOT } from "./test.ts";

export const PEER_PACKAGES = join(ROOT, "diagnose", "peers", "node_modules");

const load = createRequire(join(ROOT, "diagnose", "peers", "package.json"));
const SCHEMA_FOLDER = join(PEER_PACKAGES, "@agentclientprotocol", "sdk", "schema", "v1");
const SCHEMAS = {
  stable: load(join(SCHEMA_FOLDER, "schema.json")),
  unstable: load(join(SCHEMA_FOLDER, "schema.unstable.json")),
};
const Ajv = load("ajv/dist/2020").default;
const ajv = new Ajv({ strict: false, validateFormats: false });
for (const [key, { $defs }] of Object.entries(SCHEMAS)) ajv.addSchema({ $defs }, key);

function definitionFor(method: string, role: RegExp) {
  const key = method === "session/fork" ? "unstable" : "stable";
  const { $defs } = SCHEMAS[key];
  const name = Object.keys($defs).find(
    (candidate) => $defs[candidate]["x-method"] === method && role.test(candidate),
  );
  assert.ok(name, `the protocol has no ${method}`);
  return `${key}#/$defs/${name}`;
}

function assertFits(definition: string, value: unknown) {
  const fits = ajv.getSchema(definition);
  assert.ok(fits(value), `${JSON.stringify(value)}\n${ajv.errorsText(fits.errors)}`);
}

/** The schema of a whole frame lets anything pass as an extension. `asked` is the method answered. */
export function assertFrameFits(frame, asked?: string) {
  assert.equal(frame.jsonrpc, "2.0");
  if (frame.method) {
    const role = frame.id === undefined ? /Notification$/ : /Request$/;
    assertFits(definitionFor(frame.method, role), frame.params);
  } else if (frame.error) {
    assertFits("stable#/$defs/AgentResponse", frame);
  } else {
    assertFits(definitionFor(asked!, /Response$/), frame.result);
  }
}
