// Turns a page into Markdown. It blocks freely, because it has a thread of its own.
import { parentPort, workerData } from "node:worker_threads";
import { object, parse, string } from "../../protocol/schema.ts";
import { htmlToMarkdown } from "./markdown.ts";

const { html, address } = parse(object({ html: string(), address: string() }), workerData);
parentPort?.postMessage(htmlToMarkdown(html, address));
