import { TOOL } from "../protocol/names.ts";
import { object } from "../protocol/schema.ts";
import { defineTool } from "./tool.ts";

export const skill = defineTool({
  name: TOOL.skill,
  description: "",
  effect: "read",
  input: object({}),
  run: () => ({ ok: false, text: "" }),
});

export const skillWrite = defineTool({
  name: TOOL.skillWrite,
  description: "",
  effect: "read",
  input: object({}),
  run: () => ({ ok: false, text: "" }),
});
