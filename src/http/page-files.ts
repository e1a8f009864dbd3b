// Serves the page. Only the files named here exist, so no address can reach any other.
import { existsSync, promises as fs } from "node:fs";
import type { ServerResponse } from "node:http";
import { packageFile } from "../platform/package.ts";
import { AppError } from "../protocol/errors.ts";
import { sendBytes } from "./send.ts";

const SCRIPT = "text/javascript; charset=utf-8";

const FILES = new Map([
  ["/", { file: "web/index.html", type: "text/html; charset=utf-8" }],
  ["/index.html", { file: "web/index.html", type: "text/html; charset=utf-8" }],
  ["/forward.js", { file: "web/forward.js", type: SCRIPT }],
  ["/theme.js", { file: "web/theme.js", type: SCRIPT }],
  ...["idle", "running", "done", "attention"].map(
    (name) =>
      [`/icons/${name}.svg`, { file: `web/icons/${name}.svg`, type: "image/svg+xml" }] as const,
  ),
  ["/app.js", { file: "dist/web/app.js", type: SCRIPT }],
  ["/app.css", { file: "dist/web/app.css", type: "text/css; charset=utf-8" }],
  ["/common.js", { file: "dist/web/common.js", type: SCRIPT }],
]);

/** The build names the parts of the script that are fetched apart. */
function partAt(path: string): { file: string; type: string } | undefined {
  const file = `dist/web${path}`;
  const isPart = /^\/part-\w{8}\.js$/.test(path) && existsSync(packageFile(file));
  return isPart ? { file, type: SCRIPT } : undefined;
}

export async function servePageFile(path: string, response: ServerResponse): Promise<void> {
  const entry = FILES.get(path) ?? partAt(path);
  if (!entry) {
    throw new AppError("not_found", "There is nothing at this address; the page is at /.");
  }
  const bytes = await fs.readFile(packageFile(entry.file));
  sendBytes(response, { "content-type": entry.type }, bytes);
}
