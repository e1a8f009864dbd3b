// A program that stays between calls prints a mark each time that it is ready for the next.

export interface Ending {
  status: number;
  /** How much it still has going on in the background. */
  workCount: number;
}

const MAX_MARK_LENGTH = 80;
const OPENING = "\u001b]777;";
const CLOSING = "\u0007";

/** `key` is random, so that no output is taken for a mark by chance. */
export function endMark(key: string, status: number | string, workCount: number | string): string {
  return `${OPENING}${key};${status};${workCount}${CLOSING}`;
}

/** Takes the marks out of a stream, wherever its pieces are cut. */
export function splitAtMarks(
  key: string,
  onOutput: (bytes: Buffer) => void,
  onMark: (ending: Ending) => void,
): (bytes: Buffer) => void {
  const opening = `${OPENING}${key};`;
  function pass(text: string): void {
    if (text !== "") onOutput(Buffer.from(text, "latin1"));
  }
  let held = "";
  return (bytes) => {
    let text = held + bytes.toString("latin1");
    for (let start = text.indexOf(opening); start >= 0; start = text.indexOf(opening)) {
      const end = text.indexOf(CLOSING, start);
      if (end < 0) break;
      const [status, workCount] = text.slice(start + opening.length, end).split(";");
      pass(text.slice(0, start));
      onMark({ status: Number(status), workCount: Number(workCount) || 0 });
      text = text.slice(end + 1);
    }
    const tail = text.slice(Math.max(text.lastIndexOf("\u001b"), 0));
    const mayBeMark = opening.startsWith(tail) || tail.startsWith(opening);
    held = mayBeMark && tail.length < MAX_MARK_LENGTH ? tail : "";
    pass(text.slice(0, text.length - held.length));
  };
}
