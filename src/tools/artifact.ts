import { TOOL } from "../protocol/names.ts";
import { object } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

export const artifact = defineTool({
  name: TOOL.artifact,
  description: "",
  effect: "read",
  input: object({}),
  run: () => ({ ok: false, text: "" }),
});
