import { TOOL } from "../protocol/names.ts";
import { object } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

export const memory = defineTool({
  name: TOOL.memory,
  description: "",
  effect: "read",
  input: object({}),
  run: () => ({ ok: false, text: "" }),
});
