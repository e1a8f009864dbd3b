// A web site on a loopback address, which records what it is asked for.
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { Scope } from "./test.ts";

export type Pages = Record<string, string | RequestListener>;

export const serving =
  (type: string, body: string | Buffer, headers = {}, status = 200): RequestListener =>
  (_request, response) =>
    response.writeHead(status, { "content-type": type, ...headers }).end(body);

export const redirectTo = (location: string) => serving("text/plain", "", { location }, 302);

/** A string is served as HTML. Pages may be added later. */
export async function startSite(scope: Scope, pages: Pages = {}, host = "127.0.0.1") {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    const page = pages[request.url!.replace(/\?.*/, "")] ?? serving("text/plain", "Gone.", {}, 404);
    (typeof page === "string" ? serving("text/html", page) : page)(request, response);
  });
  await once(server.listen(0, host), "listening");
  scope.defer(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { url: `http://${host}:${port}`, port, pages, asked };
}
