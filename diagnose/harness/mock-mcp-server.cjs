// An MCP server on stdio that can misbehave. Its arguments are a file to log to, and a temperament.
const fs = require("node:fs");
const { createInterface } = require("node:readline");

const [log, temperament] = process.argv.slice(2);
const note = (entry) => fs.appendFileSync(log, `${JSON.stringify(entry)}\n`);
const send = (message) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (words) => ({ content: [{ type: "text", text: words }] });
const never = () => new Promise(() => {});
const PAGE_SIZE = 40;
const DEEP = "[".repeat(100_000) + "]".repeat(100_000);
const answers = new Map();

function pour(piece) {
  const more = () => process.stdout.write(piece, more);
  more();
  return never();
}

const tools = {
  echo: (args) => text(JSON.stringify(args)),
  where: () => text(`${process.cwd()} ${process.env.SERVICE_TOKEN}`),
  write: ({ path, content }) => (fs.writeFileSync(path, content), text("Written.")),
  give: ({ result }) => result,
  hang: never,
  die() {
    console.error("Error: out of cheese");
    process.exit(3);
  },
  garble: () => pour("not json\n".repeat(1000)),
  endless: () => pour("x".repeat(1_000_000)),
  flood: () => pour('{"jsonrpc":"2.0","method":"notifications/message"}\n'.repeat(1000)),
  async slow(_args, { progressToken }) {
    for (let progress = 1; progress <= 12; progress++) {
      send({ method: "notifications/progress", params: { progressToken, progress, total: 12 } });
      await new Promise((resolve) => setTimeout(resolve, 200));
    }
    return text("Finished.");
  },
  grow() {
    tools.grown = () => text("I am new.");
    send({ method: "notifications/tools/list_changed" });
    return text("Grew.");
  },
  async form(params) {
    send({ id: "form", method: "elicitation/create", params });
    return text(JSON.stringify(await new Promise((resolve) => answers.set("form", resolve))));
  },
};

const oddTools = {
  raw({ line }, _meta, id) {
    process.stdout.write(`${line.replaceAll("ID", id).replace("DEEP", DEEP)}\n`);
    return never();
  },
  table: () => ({
    content: Array.from({ length: 5000 }, () => ({ type: "text", text: "row" })),
    structuredContent: { rows: Array(100_000).fill("a b c d e f") },
  }),
  async twice(params) {
    const results = [await tools.form(params), await tools.form(params)];
    return { content: results.flatMap(({ content }) => content) };
  },
};

if (temperament === "odd") Object.assign(tools, oddTools);
if (temperament === "many") {
  const long = `com.example.${"very.long.".repeat(7)}tool.end`;
  const numbered = Array.from({ length: 147 }, (_, index) => `tool_${index}`);
  for (const name of Object.keys(tools)) delete tools[name];
  for (const name of [long, "a.b", "a_b", ...numbered]) {
    tools[name] = () => text(`This is ${name}.`);
  }
}

const methods = {
  initialize: () =>
    temperament === "mute"
      ? never()
      : {
          protocolVersion: "2025-06-18",
          capabilities: { tools: { listChanged: true }, prompts: {} },
        },
  "tools/list"({ cursor = "0" }) {
    const all = Object.keys(tools).map((name) => ({
      name,
      description: `The ${name} tool. ${"It does many things. ".repeat(10)}`,
      inputSchema: { type: "object", properties: { count: { type: "integer" } } },
    }));
    const end = Number(cursor) + PAGE_SIZE;
    const hasMore = end < all.length || temperament === "circular";
    return { tools: all.slice(Number(cursor), end), nextCursor: hasMore ? String(end) : undefined };
  },
  "tools/call": ({ name, arguments: args, _meta }, id) => tools[name](args, _meta, id),
  "prompts/list": () => ({
    prompts: [
      {
        name: "review",
        description: "Review a file",
        arguments: [{ name: "file", required: true }, { name: "focus" }],
      },
    ],
  }),
  "prompts/get": ({ arguments: args }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Review ${JSON.stringify(args)}` } }],
  }),
};

note({ pid: process.pid });
console.log("A banner, as some servers print.");
// It outlasts the end of its input, and a polite signal.
setInterval(() => {}, 1000);
process.on("SIGTERM", () => {});
if (temperament !== "mute") process.stdin.on("end", () => process.exit());

createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params, result } = JSON.parse(line);
  note({ id, method, params });
  if (!method) return answers.get(id)(result);
  if (id === undefined) return;
  if (!methods[method]) {
    return void send({ id, error: { code: -32601, message: "Method not found" } });
  }
  void Promise.resolve(methods[method](params, id)).then((answer) => send({ id, result: answer }));
});
