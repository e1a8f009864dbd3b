// Answers that are written whole.
import type { ServerResponse } from "node:http";

export function sendBytes(
  response: ServerResponse,
  headers: Record<string, string>,
  body: Buffer,
  status = 200,
): void {
  response.writeHead(status, { ...headers, "content-length": body.length }).end(body);
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const headers = { "content-type": "application/json; charset=utf-8" };
  sendBytes(response, headers, Buffer.from(JSON.stringify(value)), status);
}
