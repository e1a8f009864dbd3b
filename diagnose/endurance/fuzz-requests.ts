// Requests for any route, made from its own schema: mostly right, with a fault or two.
import fc from "fast-check";
import type { Route } from "../../src/http/route.ts";
import { filled, LONG, mutatedJson, mutatedText, nested, pick, randomText } from "./fuzz-inputs.ts";
import type { Attempt, furnish, Fuzzed } from "./fuzz-server.ts";

type Furniture = Awaited<ReturnType<typeof furnish>>;
type Known = Record<string, unknown[]>;

/**
 * Nothing here starts at the root, climbs more than one folder, names a host or begins a key's
 * command, so whatever a route takes it for, it stays inside the test's folder.
 */
const ODD_TEXTS = [
  ["", " ", ".", "..", "~", "\0", "a\0b", "a\nb", "\ud800", "é 😀", "%", "%zz", "*", "[", "("],
  ["__proto__", "constructor", "toString", "null", "-1", "0", "1.5", "1e999", "NaN", "con", "a:b"],
  ["a".repeat(300), "a/".repeat(1500), "@a.txt", "{}"],
].flat();
const LONG_TEXTS = ["a", "a ", "a/", "@a ", ".", "\n"].flatMap((unit) =>
  [9000, LONG].map((length) => `a${filled(unit, length)}a`),
);
const ODD_NUMBERS = [-1, 0, 1, 2, 0.5, 2 ** 31, 2 ** 53 - 1, 1e308];
const ODD_SHAPES = [undefined, null, true, [], {}, [null], [[]], { toString: 1 }];
const DEEP = "deep value";
const BODY_GRAMMAR = {
  tokens: '{ } [ ] " : , \\ 1 a null'.split(" "),
  samples: ['{"a": [1, "b"]}'],
};

export const oddValue = fc.oneof(
  pick(ODD_TEXTS),
  pick(ODD_NUMBERS),
  pick<unknown>([...ODD_SHAPES, DEEP]),
);

/** JSON.stringify could not write a value this deep. */
export function jsonOf(value: unknown) {
  return JSON.stringify(value).replaceAll(`"${DEEP}"`, `{"a":${nested(20_000)}}`);
}

/** Values that a field of that name would really have, so that a request gets past the first check. */
export function knownValues({ app, sandbox, settings }: Fuzzed, furniture: Furniture): Known {
  const { session, seq, workspaceId } = furniture;
  const folders = [sandbox.project];
  return {
    ...Object.fromEntries(["seq", "editSeq", "atSeq", "fromSeq"].map((name) => [name, [seq]])),
    ...Object.fromEntries(
      ["folder", "folders", "primary", "projectRoot"].map((name) => [name, folders]),
    ),
    sessionId: [session.id],
    workspaceId: [workspaceId],
    number: [1, 2, seq, "img1"],
    ids: [seq, seq + 2, seq + 3],
    path: ["a.txt", ...folders],
    paths: ["a.txt"],
    name: ["a.html", "coder"],
    text: ["A fact", '{"description": "A type"}', ...Object.values(settings)],
    baseUrl: [app.model.baseUrl],
    modelId: ["m"],
    modelKey: ["m"],
    format: ["openai-chat", "anthropic", "google", "openai-responses"],
    contextLength: [4096],
  };
}

/** In such a field any text could be taken for a host's name, so each begins with the mock's address. */
const isAddress = (name: string) => /url/i.test(name);
const valuesFor = (name: string, known: Known) => known[isAddress(name) ? "baseUrl" : name];

function oddFor(name: string, type: unknown, known: Known): fc.Arbitrary<unknown> {
  const texts = fc.oneof({ arbitrary: pick(ODD_TEXTS), weight: 6 }, pick(LONG_TEXTS));
  const [real] = valuesFor(name, known) ?? [];
  const below = texts.map((text) => `${String(real)}/${text}`);
  if (isAddress(name)) return fc.oneof(below, pick(ODD_SHAPES));
  if (type === "integer") return fc.oneof(pick(ODD_NUMBERS), oddValue);
  if (type === "array") {
    return fc.oneof(fc.array(oddFor(name, "", known), { maxLength: 2 }), oddValue);
  }
  return fc.oneof(texts, typeof real === "string" ? below : texts, oddValue);
}

function rightFor(name: string, json, known: Known): fc.Arbitrary<unknown> {
  if (json.enum) return pick(json.enum);
  if (json.type === "boolean") return fc.boolean();
  if (json.type === "object") return fieldsFor(json, known);
  if (json.type === "array") {
    return fc.array(rightFor(name, json.items, known), { minLength: 1, maxLength: 2 });
  }
  return pick(valuesFor(name, known) ?? (json.type === "string" ? ["a"] : [1, 2]));
}

function fieldsFor({ properties = {}, required = [] as string[] }, known: Known) {
  const fields = Object.entries<{ type?: string }>(properties);
  const right = fc.record(
    Object.fromEntries(fields.map(([name, json]) => [name, rightFor(name, json, known)])),
  );
  const flags = fc.array(fc.noBias(fc.nat(2)), {
    minLength: fields.length,
    maxLength: fields.length,
  });
  const some = fc
    .tuple(right, flags)
    .map(([all, dice]) =>
      Object.entries(all).filter(([name], index) => required.includes(name) || dice[index] === 0),
    );
  const faults = fields.map(([name, { type }]) =>
    oddFor(name, type, known).map((odd) => [name, odd]),
  );
  const fault = faults.length > 0 ? fc.option(fc.oneof(...faults), { freq: 4 }) : fc.constant(null);
  return fc
    .tuple(some, fault)
    .map(([entries, odd]) => Object.fromEntries(odd ? [...entries, odd] : entries));
}

/** Node refuses an address or headers over 16 KB by itself. */
function encoded(value: unknown) {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  return encodeURIComponent(Buffer.from(text.slice(0, 1500)).toString());
}

function pathFor({ path }: Route, known: Known) {
  const id = path.startsWith("/api/workspaces") ? known.workspaceId! : known.sessionId!;
  const odd = fc.oneof(oddValue.map(encoded), pick(["%", "%00", "%ff", "Infinity"]));
  const partFor = (real: unknown[]) => fc.oneof({ arbitrary: pick(real), weight: 6 }, odd);
  const parts = path.split("/").map((part) => {
    if (!part.startsWith("<")) return fc.constant(part);
    return partFor(part === "<id>" ? id : known.number!);
  });
  return fc.tuple(...parts).map((all) => all.map(String).join("/"));
}

function uploadFor(known: Known) {
  const headers = fc.record({
    "content-type": fc.constant("application/octet-stream"),
    "x-session-id": fc
      .oneof({ arbitrary: pick(known.sessionId!), weight: 6 }, oddValue)
      .map(encoded),
    "x-filename": fc.oneof(oddValue.map(encoded), pick(["%", "a.png"])),
  });
  return fc.record({ headers, body: fc.uint8Array().map((bytes) => Buffer.from(bytes)) });
}

const brokenBody = fc.record({
  body: fc.oneof(
    randomText(BODY_GRAMMAR),
    mutatedText(BODY_GRAMMAR),
    pick([nested(100_000), Buffer.of(0xff, 0xfe, 0x7b), Buffer.of(0x22, 0xe9, 0x22)]),
  ),
});

const oddHeaders = fc.record({
  headers: fc.dictionary(
    pick(["content-type", "last-event-id", "origin", "cookie", "authorization", "upgrade"]),
    fc.oneof(oddValue.map(encoded), fc.constant("9".repeat(400))),
    { minKeys: 1 },
  ),
});

export function requestsFor(route: Route, known: Known): fc.Arbitrary<Attempt> {
  const { method, input, hasRawBody } = route;
  const isQuery = method === "GET" || method === "DELETE";
  const extra = fc.oneof({ arbitrary: fc.constant({}), weight: 12 }, brokenBody, oddHeaders);
  return fc
    .tuple(
      pathFor(route, known),
      fieldsFor(input?.json() ?? {}, known),
      hasRawBody ? uploadFor(known) : fc.constant({}),
      extra,
    )
    .map(([path, fields, upload, fault]) => {
      const query = Object.entries(fields).map(([name, value]) => `${name}=${encoded(value)}`);
      const usual = isQuery
        ? { path: `${path}?${query.join("&")}` }
        : { path, body: jsonOf(fields) };
      return { method, ...usual, ...upload, ...fault };
    });
}

/** The whole of a settings file, with values changed or with its text damaged. */
export function settingsLike(value: object) {
  const damaged = mutatedText({ ...BODY_GRAMMAR, samples: [JSON.stringify(value, null, 1)] });
  return fc.oneof(mutatedJson(value, oddValue).map(jsonOf), damaged);
}
