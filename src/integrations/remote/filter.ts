// Another agent's words are treated like a tool's output.
import type { SessionContext } from "../../agent/services.ts";
import type { Config } from "../../config/config.ts";
import { displayPath } from "../../platform/paths.ts";
import type { EditDetails } from "../../protocol/changes.ts";
import { clip, oneLine } from "../../protocol/text.ts";
import { withoutPersonalData } from "../../tools/personal-data.ts";
import { redactOutput } from "../../tools/redaction.ts";
import type { editDetails } from "../../tools/files/edit-details.ts";
import type { FileChange } from "./errand.ts";

const MAX_LINE_LENGTH = 300;
export const MAX_DIFFS = 20;

export class Filter {
  readonly secrets: string[];
  readonly config: Config;
  private readonly primary: string;

  constructor({ services: { settings }, session }: SessionContext) {
    this.primary = session.state.primary;
    this.secrets = settings.credentials.secrets();
    this.config = settings.config(this.primary);
  }

  /** For what only the user reads. */
  withoutKeys(text: string): string {
    return redactOutput(text, this.secrets);
  }

  text(text: string): string {
    return withoutPersonalData(this.withoutKeys(text), this.config.personalData);
  }

  line(text: string): string {
    return clip(oneLine(this.text(text)), MAX_LINE_LENGTH);
  }

  diffs(changes: readonly FileChange[], compare: typeof editDetails): EditDetails[] {
    const bytesOf = (text = ""): Buffer => Buffer.from(this.withoutKeys(text));
    return changes.slice(0, MAX_DIFFS).flatMap(({ path, before, after }) => {
      const name = this.line(displayPath(this.primary, path));
      return compare(name, bytesOf(before), bytesOf(after)) ?? [];
    });
  }
}
