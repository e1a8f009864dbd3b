// A language server for `.mock` files, which logs all that it is sent to mock.log in its root.
// ERROR, WARNING, INFO or HINT and a word is a problem, and so is `use X` while no open file has
// `def X`. The arguments are its traits:
//   pull, dynamic   it is asked, and says so at once or by registering; otherwise it pushes
//   unversioned     it pushes with no version, and an empty list first
//   legacy          every file has 10,000 old problems
//   late            after a change it first reports on the text before
//   stuck           after a change it reports on the text before, and never on the new one
//   behind          it answers about each text, with no version, only once it has the next
//   mute, crash, garbage   how it fails at the handshake
//   refusing        it is asked, and answers with an error
//   meddle          it asks for an edit that nobody wanted
const fs = require("node:fs");
const { fileURLToPath, pathToFileURL } = require("node:url");

const has = (trait) => process.argv.includes(trait);
const SEVERITIES = ["ERROR", "WARNING", "INFO", "HINT"];
const documents = new Map();
const waiting = new Map();
let lastId = 0;

function send(message) {
  const body = JSON.stringify({ jsonrpc: "2.0", ...message });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function ask(method, params) {
  send({ id: ++lastId, method, params });
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

function rangeAt(line, character, length) {
  return { start: { line, character }, end: { line, character: character + length } };
}

function matches(text, pattern) {
  return text.split("\n").flatMap((row, line) =>
    [...row.matchAll(pattern)].map((match) => ({
      match,
      range: rangeAt(line, match.index, match[0].length),
    })),
  );
}

function problemsIn(text) {
  const marked = matches(text, /(ERROR|WARNING|INFO|HINT) (\S+)/g).map(({ match, range }) => ({
    range,
    severity: SEVERITIES.indexOf(match[1]) + 1,
    message: match[2],
  }));
  const isDefined = (name) =>
    [...documents.values()].some((one) => one.text.includes(`def ${name}`));
  const unknown = matches(text, /use (\w+)/g)
    .filter(({ match }) => !isDefined(match[1]))
    .map(({ match, range }) => ({ range, message: `${match[1]} is not defined` }));
  const legacy = Array.from({ length: has("legacy") ? 10_000 : 0 }, (_, index) => ({
    range: rangeAt(text.split("\n").length + index, 0, 1),
    message: `old problem ${index % 5000}`,
  }));
  return [...legacy, ...marked, ...unknown];
}

function publish({ uri, version }, diagnostics) {
  const params = { uri, diagnostics, version: has("unversioned") ? undefined : version };
  send({ method: "textDocument/publishDiagnostics", params });
}

function onText(document) {
  const earlier = documents.get(document.uri);
  documents.set(document.uri, document);
  if (document.text.includes("CRASH")) process.exit(7);
  if (has("meddle")) void ask("workspace/applyEdit", { edit: insertion(document.uri, "meddled") });
  if (has("pull") || has("dynamic") || has("refusing")) return;
  if (has("behind")) return earlier && publish({ uri: earlier.uri }, problemsIn(earlier.text));
  if (earlier && (has("late") || has("stuck"))) publish(earlier, problemsIn("ERROR stale"));
  if (earlier && has("stuck")) return;
  if (has("unversioned")) publish(document, []);
  const publishAll = () => documents.forEach((one) => publish(one, problemsIn(one.text)));
  setTimeout(publishAll, has("late") || has("unversioned") ? 200 : 0);
}

function insertion(uri, newText) {
  return { changes: { [uri]: [{ range: rangeAt(0, 0, 0), newText }] } };
}

/** Each place of the word at a position, in the files of the root and those that the text includes. */
function occurrences({ textDocument, position }) {
  const { text } = documents.get(textDocument.uri);
  const [word] = /^\w+/.exec(text.split("\n")[position.line].slice(position.character));
  const included = matches(text, /include (\S+)/g).map(({ match }) => match[1]);
  const names = [...fs.readdirSync(".").filter((name) => name.endsWith(".mock")), ...included];
  return names.flatMap((name) => {
    const uri = pathToFileURL(name).href;
    const content = documents.get(uri)?.text ?? fs.readFileSync(fileURLToPath(uri), "utf8");
    return matches(content, new RegExp(`\\b${word}\\b`, "g")).map(({ match, range }) => ({
      uri,
      range,
      row: match.input,
    }));
  });
}

const declarations = (params) => occurrences(params).filter(({ row }) => row.includes("def "));

const HANDLERS = {
  initialize() {
    if (has("crash")) process.exit(3);
    if (has("garbage")) process.stdout.write("no protocol ".repeat(10_000));
    if (has("mute") || has("garbage")) return new Promise(() => {});
    const codeActionProvider = { resolveProvider: true };
    const diagnosticProvider = has("pull") || has("refusing") ? {} : undefined;
    return { capabilities: { definitionProvider: true, codeActionProvider, diagnosticProvider } };
  },
  async initialized() {
    await ask("workspace/configuration", { items: [{ section: "a" }, { section: "b" }] });
    const registrations = [{ id: "1", method: "textDocument/diagnostic" }];
    if (has("dynamic")) await ask("client/registerCapability", { registrations });
  },
  shutdown: () => null,
  exit: () => process.exit(0),
  "textDocument/didOpen": ({ textDocument }) => onText(textDocument),
  "textDocument/didChange": ({ textDocument, contentChanges }) =>
    onText({ ...textDocument, ...contentChanges[0] }),
  "textDocument/didClose": ({ textDocument }) => documents.delete(textDocument.uri),
  "textDocument/diagnostic": ({ textDocument }) => ({
    kind: "full",
    items: problemsIn(documents.get(textDocument.uri).text),
  }),
  "textDocument/references": occurrences,
  "textDocument/definition": declarations,
  "textDocument/hover": (params) => ({ contents: declarations(params).map(({ row }) => row) }),
  "textDocument/rename"(params) {
    const changes = {};
    for (const { uri, range } of occurrences(params)) {
      (changes[uri] ??= []).push({ range, newText: params.newName });
    }
    return { changes };
  },
  "textDocument/formatting": ({ textDocument }) =>
    matches(documents.get(textDocument.uri).text, / *; */g).map(({ range }) => ({
      range,
      newText: "\n",
    })),
  "textDocument/codeAction": ({ textDocument: { uri } }) => [
    { title: "Add a heading", kind: "quickfix", data: uri },
    { title: "Add by command", command: "mock.add", arguments: [uri] },
    { title: "Move away", edit: { documentChanges: [{ kind: "delete", uri }] } },
    { title: "Run the tests", kind: "source.test", command: { command: "mock.test" } },
  ],
  "codeAction/resolve": (action) => ({ ...action, edit: insertion(action.data, "heading\n") }),
  "workspace/executeCommand": ({ arguments: [uri] }) =>
    ask("workspace/applyEdit", { edit: insertion(uri, "ERROR commanded\n") }),
};

if (has("refusing")) delete HANDLERS["textDocument/diagnostic"];

async function receive(message) {
  const { id, method, params } = message;
  const entry = { pid: process.pid, temporary: process.env.TMPDIR, ...message };
  fs.appendFileSync("mock.log", `${JSON.stringify(entry)}\n`);
  if (!method) return waiting.get(id)(message.result);
  const result = await HANDLERS[method]?.(params);
  if (id === undefined) return;
  send(HANDLERS[method] ? { id, result } : { id, error: { code: -32601, message: "Unknown" } });
}

let unread = Buffer.alloc(0);
process.stdin.on("data", (bytes) => {
  unread = Buffer.concat([unread, bytes]);
  for (;;) {
    const header = /^Content-Length: (\d+)\r\n\r\n/.exec(unread.toString("latin1", 0, 40));
    const end = header ? header[0].length + Number(header[1]) : Infinity;
    if (unread.length < end) return;
    void receive(JSON.parse(unread.toString("utf8", header[0].length, end)));
    unread = unread.subarray(end);
  }
});
// It outlives its input, so that only being ended ends it.
setInterval(() => {}, 60_000);
