import { approvalLevelSchema } from "../../src/protocol/asks.ts";
import { themeSchema as pluginThemeSchema } from "../../src/protocol/extensions.ts";
import {
  boolean,
  number,
  object,
  oneOf,
  optional,
  withDefault,
  type Infer,
} from "../../src/protocol/schema.ts";
import { stored } from "./stored.ts";

export const themeSchema = oneOf(["system", "light", "dark"]);
export const detailSchema = oneOf(["brief", "normal", "full"]);

const preferencesSchema = object({
  theme: withDefault(themeSchema, "system"),
  /** It takes the place of `theme`. */
  pluginTheme: optional(pluginThemeSchema),
  /** What starts open in the transcript. */
  detail: withDefault(detailSchema, "normal"),
  /** The last one picked, with which a new session starts. */
  approvalLevel: withDefault(approvalLevelSchema, "none"),
  enterSends: withDefault(boolean(), true),
  hasSingleKeys: withDefault(boolean(), true),
  notifies: withDefault(boolean(), false),
  panelWidth: withDefault(number(), 480),
  isSplit: withDefault(boolean(), false),
});
export type Preferences = Infer<typeof preferencesSchema>;

/** theme.js reads this key too. */
export const storedPreferences = stored("preferences", preferencesSchema, {});
