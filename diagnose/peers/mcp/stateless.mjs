// A server of the official SDK that speaks only 2026-07-28: on stdio, or with a port over HTTP.
import { createServer } from "node:http";
import { Readable } from "node:stream";
import {
  acceptedContent,
  createMcpHandler,
  inputRequired,
  McpServer,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [port] = process.argv.slice(2);
const text = (words) => ({ content: [{ type: "text", text: words }] });
let hasGrown = false;

function build() {
  const server = new McpServer({ name: "stateless", version: "1.0.0" });
  const addGrown = () => server.registerTool("grown", {}, () => text("I am new."));
  const city = z.string().meta({ "x-mcp-header": "City" });
  server.registerTool("greet", { inputSchema: z.object({ city }) }, (args) =>
    text(`Hello, ${args.city}.`),
  );
  server.registerTool("deploy", {}, ({ mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "confirm");
    if (answer) return text(`Confirmed: ${JSON.stringify(answer.sure)}`);
    const confirm = inputRequired.elicit({
      message: "Deploy?",
      requestedSchema: z.object({ sure: z.boolean() }),
    });
    return inputRequired({ inputRequests: { confirm } });
  });
  server.registerTool("grow", {}, () => {
    hasGrown = true;
    if (handler) handler.notify.toolsChanged();
    else addGrown();
    return text("Grew.");
  });
  if (hasGrown) addGrown();
  return server;
}

async function serve(request, response) {
  const { method, headers } = request;
  const body = method === "POST" ? Readable.toWeb(request) : undefined;
  const answer = await handler.fetch(
    new Request(`http://127.0.0.1:${port}/mcp`, { method, headers, body, duplex: "half" }),
  );
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  if (answer.body) Readable.fromWeb(answer.body).pipe(response);
  else response.end();
}

const handler = port && createMcpHandler(build, { legacy: "reject" });
if (handler) {
  const server = createServer((request, response) => void serve(request, response));
  server.listen(Number(port), "127.0.0.1", () => console.error("listening"));
} else {
  serveStdio(build, { legacy: "reject" });
}
