import { withForwardSlashes } from "../../platform/paths.ts";
import { TOOL } from "../../protocol/names.ts";
import { verdictFor } from "../../tools/permissions.ts";
import type { ToolContext } from "../../tools/tool.ts";

/** A server reads what it likes. A result quotes only what read_file would give without asking. */
export function mayQuote(file: string, { files, config }: ToolContext): boolean {
  if (!files.folderOf(files.resolved(file)) || files.isSecret(file)) return false;
  return verdictFor(config.permissions, TOOL.readFile, { paths: files.namesOf(file) }) === "allow";
}

const LIBRARY =
  /\.(d\.ts|pyi)$|\/(node_modules|site-packages|include|rustlib|\.cargo|go[\d.-]*\/(src|pkg))\//;

/** Declarations of the language and of installed packages, whose signatures are no secret. */
export function isLibrary(file: string, { files, config }: ToolContext): boolean {
  const isOutside = !files.folderOf(files.resolved(file));
  const verdict = verdictFor(config.permissions, TOOL.readFile, { paths: files.namesOf(file) });
  return isOutside && verdict === "allow" && LIBRARY.test(withForwardSlashes(file));
}
