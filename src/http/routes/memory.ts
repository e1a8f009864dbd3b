import { shelfAt } from "../../agent/skills.ts";
import type { ProjectMemory } from "../../knowledge/memory/project-memory.ts";
import type { MemoryView } from "../../protocol/memory.ts";
import { nonBlank, object, oneOf, optional, string } from "../../protocol/schema.ts";
import { route, type ServerContext } from "../route.ts";
import { placeFields, seatOf, type Place } from "../seat.ts";

/** Each route answers with the memory as it then stands. */
async function withMemory(
  place: Place,
  context: ServerContext,
  change?: (memory: ProjectMemory) => Promise<unknown>,
): Promise<MemoryView> {
  const { ProjectMemory } = await import("../../knowledge/memory/project-memory.ts");
  const { settings } = context.app;
  const seat = await seatOf(place, context);
  const memory = new ProjectMemory(seat.primary, settings);
  await change?.(memory);
  return memory.view(shelfAt(seat, settings));
}

export const memoryRoutes = [
  route({
    method: "GET",
    path: "/api/memory",
    input: object(placeFields),
    handle: ({ input }, context) => withMemory(input, context),
  }),
  route({
    method: "POST",
    path: "/api/memory",
    input: object({ ...placeFields, text: string(), replaces: optional(string()) }),
    handle: ({ input: { text, replaces, ...place } }, context) =>
      withMemory(place, context, ({ facts }) =>
        replaces === undefined ? facts.add(text) : facts.replace(replaces, text),
      ),
  }),
  // A POST, because a fact may be too long for an address.
  route({
    method: "POST",
    path: "/api/memory/forget",
    input: object({ ...placeFields, text: nonBlank() }),
    handle: ({ input }, context) =>
      withMemory(input, context, ({ facts }) => facts.replace(input.text)),
  }),
  route({
    method: "POST",
    path: "/api/memory/proposals/<id>",
    input: object({
      ...placeFields,
      action: oneOf(["accept", "dismiss"]),
      text: optional(string()),
    }),
    handle: ({ id, input }, context) =>
      withMemory(input, context, ({ proposals }) =>
        input.action === "accept" ? proposals.accept(id, input.text) : proposals.dismiss(id),
      ),
  }),
];
