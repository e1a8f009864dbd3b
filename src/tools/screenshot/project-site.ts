// Shows the browser a folder as a web site. On a file: address, a page could frame any file at all.
import { existsSync, promises as fs } from "node:fs";
import { dirname, extname, join, relative } from "node:path";
import { randomName } from "../../platform/atomic-file.ts";
import { mediaTypeOf } from "../../platform/file-types.ts";
import {
  ancestry,
  isDirectory,
  isInside,
  statIfPresent,
  withForwardSlashes,
} from "../../platform/paths.ts";
import { isUtf8 } from "../../platform/text-encoding.ts";
import { TOOL } from "../../protocol/names.ts";
import { isObject, type JsonObject } from "../../protocol/schema.ts";
import { checkPermission } from "../permission-check.ts";
import { verdictFor } from "../permissions.ts";
import { readFile } from "../read-file.ts";
import { ToolError, type ToolContext } from "../tool.ts";
import type { Browser } from "./browser.ts";

const MAX_FILE_BYTES = 30_000_000;
const TYPES = new Map(
  Object.entries({
    ".html": "text/html",
    ".htm": "text/html",
    ".xhtml": "application/xhtml+xml",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
  }),
);

function typeOf(file: string, bytes: Buffer): string {
  const type = TYPES.get(extname(file).toLowerCase()) ?? mediaTypeOf(bytes) ?? "text/plain";
  return type.startsWith("text/") && isUtf8(bytes) ? `${type}; charset=utf-8` : type;
}

const withIndex = (path: string): string => (isDirectory(path) ? join(path, "index.html") : path);

export class ProjectSite {
  readonly origin = `http://${randomName()}.localhost`;
  readonly url: URL;
  private readonly root: string;
  private readonly page: string;

  /** The page itself is read like any file, so it may ask. */
  constructor(
    typed: string,
    private readonly context: ToolContext,
  ) {
    const { files } = context;
    const path = existsSync(files.resolved(typed)) ? typed : typed.replace(/[?#].*/s, "");
    const named = isDirectory(files.resolved(path)) ? join(path, "index.html") : path;
    const real = files.resolved(named);
    const root = files.folderOf(real);
    if (!root) throw new ToolError(`${real} is outside the session's folders.`);
    // Nothing is redacted from a picture.
    if (this.isOwn(real)) throw new ToolError(`${files.display(real)} is one of br0agent's files.`);
    checkPermission(readFile, { path: named }, context);
    const { file, stats } = files.forReading(named);
    files.requireRegular(file, stats);
    const steps = withForwardSlashes(relative(root, file)).split("/");
    this.root = root;
    this.page = file;
    this.url = new URL(
      `${this.origin}/${steps.map(encodeURIComponent).join("/")}${typed.slice(path.length)}`,
    );
  }

  async serveTo(browser: Browser): Promise<void> {
    browser.listeners.push((event, { requestId, request }) => {
      if (event !== "Fetch.requestPaused" || !isObject(request)) return;
      void this.answer(String(request.url))
        .catch(() => ({ responseCode: 404, body: "" }))
        .then((answer) => browser.tell("Fetch.fulfillRequest", { requestId, ...answer }));
    });
    await browser.send("Fetch.enable", { patterns: [{ urlPattern: `${this.origin}/*` }] });
  }

  private isOwn(file: string): boolean {
    return this.context.files.ownFiles.some((own) => isInside(own, file));
  }

  /** What would need an approval is not served, since nobody can be asked in mid-load. */
  private mayServe(path: string): boolean {
    const { files, config } = this.context;
    const file = files.resolved(path);
    if (file === this.page) return true;
    const paths = files.namesOf(path);
    const isAllowed = verdictFor(config.permissions, TOOL.readFile, { paths }) === "allow";
    return (
      isAllowed && !this.isOwn(file) && !files.isSecret(path) && files.folderOf(file) !== undefined
    );
  }

  private async answer(address: string): Promise<JsonObject> {
    const path = decodeURIComponent(new URL(address).pathname);
    // A built site takes its own folder for the root.
    const roots = ancestry(dirname(this.page)).filter((folder) => isInside(this.root, folder));
    const places = roots.map((root) => withIndex(join(root, path)));
    const file = places.find((place) => existsSync(place)) ?? join(this.root, path);
    if (!this.mayServe(file)) return { responseCode: 403, body: "" };
    const stats = statIfPresent(file);
    if (!stats?.isFile()) return { responseCode: 404, body: "" };
    if (stats.size > MAX_FILE_BYTES) return { responseCode: 413, body: "" };
    const bytes = await fs.readFile(file);
    const responseHeaders = [{ name: "content-type", value: typeOf(file, bytes) }];
    return { responseCode: 200, responseHeaders, body: bytes.toString("base64") };
  }
}
