import { TOOL } from "../protocol/names.ts";
import { nonBlank, object } from "../protocol/schema.ts";
import { parsePatch, pathsIn } from "./patch/parse.ts";
import { defineTool } from "./tool.ts";

export const applyPatch = defineTool({
  name: TOOL.applyPatch,
  description:
    "Edit, add, move or delete several files, all or nothing. The patch is a unified diff, or " +
    "parts headed *** Update File: <path> (then *** Move to: <path>, if so), *** Add File: <path> " +
    "or *** Delete File: <path>. A hunk starts with @@, and its lines with a space, - or +.",
  effect: "write",
  input: object({ patch: nonBlank() }),
  paths: ({ patch }) => pathsIn(parsePatch(patch)),
  title({ patch }, files) {
    const parts = parsePatch(patch).map(({ op, path, to }) => {
      const name = files.display(op === "update" && !to ? files.resolved(path) : files.entry(path));
      return to ? `move ${name} to ${files.display(files.entry(to))}` : `${op} ${name}`;
    });
    return `Patch: ${parts.join(", ")}`;
  },
  async run({ patch }, context) {
    const { files } = context;
    const parts = parsePatch(patch);
    const { checkReach } = await import("./files/path-rules.ts");
    for (const part of parts) if (part.to) await checkReach(TOOL.applyPatch, part, context);
    const { applyPatches } = await import("./patch/apply.ts");
    return files.inTurn(() => applyPatches(parts, files));
  },
});
