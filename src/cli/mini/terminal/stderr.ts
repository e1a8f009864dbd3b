// A plugin's log and Node's warnings go to stderr, and would land in the middle of the foot.
import { stripVTControlCharacters } from "node:util";

/** Hands `print` whatever is written to stderr, until the function that it gives is called. */
export function divertStderr(print: (text: string) => void): () => void {
  const { stderr } = process;
  if (!stderr.isTTY) return () => {};
  const write = stderr.write.bind(stderr);
  stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const text = stripVTControlCharacters(Buffer.from(chunk).toString()).trimEnd();
    if (text !== "") print(text);
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
  return () => void (stderr.write = write);
}
