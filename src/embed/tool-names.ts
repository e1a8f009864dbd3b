// A mistyped name in `tools` would leave the agent without the tool, and nobody told.
import { reaches } from "../agent/added-tools.ts";
import type { App } from "../app.ts";
import { prefixOf } from "../integrations/mcp/catalog.ts";
import { toolNamesOf } from "../integrations/mcp/tools.ts";
import { unlessAborted } from "../platform/async.ts";
import { TOOL_NAMES } from "../protocol/names.ts";
import { didYouMean } from "../protocol/text.ts";
import { ownSpellings } from "../tools/spellings.ts";
import type { Options } from "./options.ts";

function isOfServer(tool: string, server: string): boolean {
  return reaches([tool], `${prefixOf(server)}*`);
}

export async function checkToolNames(
  app: App,
  { cwd, addedToolNames, ownTools }: Options,
  signal: AbortSignal,
): Promise<void> {
  if (addedToolNames.length === 0) return;
  const extensions = await app.extensions();
  const { collection } = await extensions.refresh();
  const seat = { primary: cwd };
  const named = extensions
    .list(seat, collection)
    .filter(({ name }) => addedToolNames.some((tool) => isOfServer(tool, name)));
  const servers = extensions.claim(seat, named);
  await unlessAborted(Promise.all(servers.map((server) => server.prepare())), signal);
  const ready = servers.filter(({ state }) => state === "ready");
  // Nobody can tell what tools a server has that is off or down.
  const silent = named.filter(({ name }) => !ready.some((server) => server.name === name));
  const known = [
    ...TOOL_NAMES,
    ...collection.tools.keys(),
    ...ownTools.map(({ name }) => name),
    ...ready.flatMap(toolNamesOf).flatMap(ownSpellings),
  ];
  const unknown = addedToolNames.find(
    (tool) => !known.includes(tool) && !silent.some(({ name }) => isOfServer(tool, name)),
  );
  if (unknown === undefined) return;
  throw new TypeError(
    `createAgent: there is no tool "${unknown}"${didYouMean(unknown, known) || "."}`,
  );
}
