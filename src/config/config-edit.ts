// Changes config.json on the user's behalf. The rest of it stays as it is, comments included.
import type { Rule } from "../protocol/asks.ts";
import { withValue } from "../protocol/jsonc-edit.ts";
import { parseJsonc } from "../protocol/jsonc.ts";
import { isObject, type JsonObject } from "../protocol/schema.ts";
import type { Config } from "./config.ts";
import type { UserFile } from "./user-file.ts";

function sectionOf(text: string, key: keyof Config): JsonObject | undefined {
  const config = parseJsonc(text);
  const section = isObject(config) ? config[key] : undefined;
  return isObject(section) ? section : undefined;
}

function textWithRule(text: string, { tool, pattern }: Rule): string {
  const permissions = sectionOf(text, "permissions");
  const rule = { [pattern]: "allow" };
  if (!permissions) return withValue(text, ["permissions"], { [tool]: rule });
  const known = permissions[tool];
  if (isObject(known)) return withValue(text, ["permissions", tool, pattern], "allow");
  return withValue(text, ["permissions", tool], known ? { "*": known, ...rule } : rule);
}

export function saveRules(file: UserFile<Config>, rules: readonly Rule[]): void {
  file.save(rules.reduce(textWithRule, file.editableText()));
}

export function saveList(
  file: UserFile<Config>,
  key: "plugins" | "disabledPlugins",
  list: string[],
): void {
  file.save(withValue(file.editableText(), [key], list));
}

export function saveToolSwitch(file: UserFile<Config>, name: string, isEnabled: boolean): void {
  const text = file.editableText();
  const others = file.current().tools.disabled.filter((one) => one !== name);
  const disabled = isEnabled ? others : [...others, name];
  file.save(
    sectionOf(text, "tools")
      ? withValue(text, ["tools", "disabled"], disabled)
      : withValue(text, ["tools"], { disabled }),
  );
}
