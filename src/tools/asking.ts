// A call that needs the user stops before it has done anything, and is run afresh with the answer.
// So nothing waits in memory, and a question outlives the process that asked it.
import { randomName } from "../platform/atomic-file.ts";
import type { Answered, Ask, Question } from "../protocol/asks.ts";

export class NeedsAnswer extends Error {
  constructor(readonly question: Question) {
    super(question.question);
  }
}

export function newAsk(callId: string, question: Question): Ask {
  return { askId: `ask_${randomName()}`, callId, ...question };
}

export interface Audience {
  /** Whether anybody is there to answer. */
  isPresent: boolean;
  approvesAll: boolean;
  answers: readonly Answered[];
}

/** An answer holds for exactly what was shown, so a diff that has changed since asks again. */
function gist({ question, reasons, command, folder, diffs }: Question): string {
  return JSON.stringify([question, reasons, command, folder, diffs?.map(({ patch }) => patch)]);
}

/** Undefined when nobody is there. */
export function answerTo(question: Question, audience: Audience): Answered | undefined {
  const given = audience.answers.find(({ ask }) => gist(ask) === gist(question));
  if (given || !audience.isPresent) return given;
  throw new NeedsAnswer(question);
}
