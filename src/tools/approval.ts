// Gathers the reasons why one call needs the user's approval, and asks for it.
import { redact } from "../config/credentials.ts";
import { APPROVAL, type Question, type Rule } from "../protocol/asks.ts";
import type { EditDetails } from "../protocol/changes.ts";
import { answerTo, type Audience } from "./asking.ts";
import { ToolError } from "./tool.ts";

const NO_WAY_ROUND = "Do not try another way round.";

export function unapproved(action: string, advice = NO_WAY_ROUND): ToolError {
  const denial = `Denied: ${action} needs the user's approval, which was not given.`;
  return new ToolError(`${denial} ${advice}`);
}

export function unconfirmed(): ToolError {
  return unapproved("using the folders that this imported session names");
}

/** A denial is final, whatever the call would do if it were run now. */
export function refuseIfDenied({ answers }: Audience): void {
  const denial = answers.find(
    ({ ask, answer }) => ask.kind === "approval" && answer === APPROVAL.deny,
  );
  if (!denial) return;
  const { ask, note } = denial;
  throw unapproved((ask.reasons ?? []).join(", and "), note && `They say: ${note}`);
}

export class Approval {
  /** The call in a few words. */
  title = (): string => "";
  /** Even the text of a failure is not for the model until the user has approved. */
  coversFailure = false;
  /** Each with the rules that would lift it, if any could. */
  private readonly reasons = new Map<string, Rule[] | undefined>();

  constructor(
    private readonly audience: Audience,
    private readonly secrets: string[],
  ) {}

  get isNeeded(): boolean {
    return this.reasons.size > 0;
  }

  need(reason: string, rules?: Rule[]): void {
    if (this.audience.approvesAll) return;
    if (!this.audience.isPresent) throw unapproved(reason);
    this.reasons.set(reason, rules);
  }

  /** `found` names the patterns of personal data that what is to be sent has matched. */
  needForPersonalData(found: readonly string[]): void {
    if (found.length > 0) this.need(`what may send out personal data (${found.join(", ")})`);
  }

  /** Returns only if all that is needed so far has been approved. */
  settle(shown: Pick<Question, "command" | "folder" | "diffs"> = {}): void {
    if (!this.isNeeded) return;
    const [firstRules] = this.reasons.values();
    const rules = this.reasons.size === 1 ? firstRules : undefined;
    answerTo(
      {
        kind: "approval",
        question: this.title(),
        options: [APPROVAL.allow, ...(rules ? [APPROVAL.always] : []), APPROVAL.deny],
        reasons: [...this.reasons.keys()],
        ...shown,
        diffs: shown.diffs?.map((diff) => this.withoutKeys(diff)),
        rules,
      },
      this.audience,
    );
    this.reasons.clear();
  }

  private withoutKeys(diff: EditDetails): EditDetails {
    return { ...diff, patch: redact(diff.patch, this.secrets) };
  }
}
