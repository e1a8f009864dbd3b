// One message of a session, a page at a time, with the start of those around it.
import { clip } from "../../protocol/text.ts";
import { placesIn } from "./blocks.ts";
import type { Source } from "./catalog.ts";
import { hide, type Hiding, type Message } from "./messages.ts";
import { wholeAt } from "./snippet.ts";

export interface Passage {
  seq: number;
  offset: number;
  /** Of all texts together, in UTF-16 units. */
  length: number;
}

export interface Excerpt {
  title: string;
  messages: Message[];
  /** Where the message that was asked for goes on. */
  nextOffset?: number;
}

const NEIGHBOURS = 3;
const NEIGHBOUR_SHARE = 0.05;

export async function excerptOf(
  { index, title }: Source,
  { seq, offset, length }: Passage,
  hiding: Hiding,
): Promise<Excerpt | undefined> {
  const all = await index.mending(hiding.secrets, () =>
    Array.from(index.contents(index.blocks), placesIn).flat(),
  );
  const places = all.filter(index.shownTest());
  const middle = places.findIndex((place) => place.seq === seq);
  if (middle < 0) return undefined;
  const reach = offset === 0 ? NEIGHBOURS : 0;
  const whole = places
    .slice(Math.max(0, middle - reach), middle + reach + 1)
    .flatMap((place) => index.message(place, hiding) ?? []);
  const own = whole.find((message) => message.seq === seq)?.text ?? "";
  const neighbourLength = Math.floor(length * NEIGHBOUR_SHARE);
  const end = wholeAt(own, offset + length - 2 * reach * neighbourLength);
  const page = own.slice(wholeAt(own, offset), end);
  const messages = whole.map((message) => ({
    ...message,
    text: message.seq === seq ? page : clip(message.text, neighbourLength),
  }));
  const nextOffset = end < own.length ? end : undefined;
  return { title: hide(title, hiding), messages, nextOffset };
}
