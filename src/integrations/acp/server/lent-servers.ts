// The MCP servers that an editor names for a session, in the shape of config.json's.
import type { PeerSettings } from "../../../config/peers.ts";
import { textAt } from "../../../protocol/loose.ts";
import { array, nonBlank, object, oneOf, parse, refine } from "../../../protocol/schema.ts";
import { SchemaError, string, transform, withDefault } from "../../../protocol/schema.ts";
import { isWebAddress } from "../../../protocol/text.ts";

export interface Loan {
  servers: Record<string, PeerSettings>;
  /** An entry that cannot be used stops nothing else. */
  problems: string[];
}

const pairs = transform(
  withDefault(array(object({ name: string(), value: string() })), []),
  (list) => Object.fromEntries(list.map(({ name, value }) => [name, value])),
);
const headSchema = object({
  name: nonBlank(),
  type: withDefault(oneOf(["stdio", "http"]), "stdio"),
});
const commandSchema = object({
  command: nonBlank(),
  args: withDefault(array(string()), []),
  env: pairs,
});
const addressSchema = object({
  url: refine(string(), isWebAddress, "must be an http or https address"),
  headers: pairs,
});

export function readLoan(entries: readonly unknown[]): Loan {
  const servers = new Map<string, PeerSettings>();
  const problems: string[] = [];
  for (const entry of entries) {
    try {
      const { name, type } = parse(headSchema, entry);
      servers.set(
        name,
        type === "http" ? parse(addressSchema, entry) : parse(commandSchema, entry),
      );
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      const name = textAt(entry, "name") ?? "";
      problems.push(`The editor's MCP server "${name}" is left out: ${error.message}.`);
    }
  }
  return { servers: Object.fromEntries(servers), problems };
}
