// The list that `@` and `/` open.
import { mentionOf, SLASH_COMMANDS, SLASH_NAMES } from "../../src/protocol/commands.ts";
import type { AddedCommand } from "../../src/protocol/extensions.ts";
import type { Attachment } from "../../src/protocol/records.ts";
import type { Page } from "../page.ts";
import { api } from "../server/api.ts";
import { placeQuery, projectFiles } from "../server/project-files.ts";
import type { PageState } from "../state/page-state.ts";
import { bestMatches } from "../widgets/fuzzy.ts";
import { Suggestions, type Suggestion } from "../widgets/suggestions.ts";

const MAX_FILES = 8;
const SEARCHED_LENGTH = 300;

function attachmentsOf({ draft, transcript }: PageState): Attachment[] {
  const earlier = transcript.stored.flatMap((event) =>
    event.type === "attachment" ? [event] : [],
  );
  return [
    ...new Map([...draft.attachments, ...earlier.reverse()].map((one) => [one.id, one])).values(),
  ];
}

export class Completions {
  readonly list: Suggestions;
  private asked = {};
  private added: { asking: Promise<AddedCommand[]>; known?: AddedCommand[] } | undefined;

  constructor(
    private readonly page: Page,
    private readonly field: HTMLTextAreaElement,
    private readonly submit: () => void,
  ) {
    this.list = new Suggestions("completions", "Suggestions", field);
    field.addEventListener("input", () => void this.suggest());
    for (const event of ["blur", "click"]) field.addEventListener(event, () => this.close());
  }

  close(): void {
    this.asked = {};
    this.added = undefined;
    this.list.show([]);
  }

  /** Gives whether the key was used. */
  handleKey(event: KeyboardEvent): boolean {
    const leavesWord = ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key);
    const closes = event.key === "Escape" && this.list.isOpen;
    if (leavesWord || closes) this.close();
    if (closes) event.preventDefault();
    return closes || this.list.handleKey(event, ["Enter", "Tab"]);
  }

  private async suggest(): Promise<void> {
    const { value, selectionStart: caret } = this.field;
    const asked = (this.asked = {});
    const command = /^\/([\p{L}\p{M}\p{N}_.:-]*)$/u.exec(value)?.[1];
    if (command !== undefined) return this.suggestCommands(command.toLowerCase());
    const query = /(?:^|[\s(])@([^\s"]*)$/.exec(
      value.slice(Math.max(0, caret - SEARCHED_LENGTH), caret),
    )?.[1];
    if (query === undefined) return this.close();
    const files = await projectFiles(this.page.state);
    if (asked === this.asked) this.list.show(this.mentions(query, files));
  }

  /** The page's own show at once. Those of skills, plugins and servers are asked for once, and join them. */
  private async suggestCommands(typed: string): Promise<void> {
    this.list.show(this.commands(typed, this.added?.known ?? []));
    this.added ??= {
      asking: api.commands(placeQuery(this.page.state)).then(
        ({ commands }) => commands,
        () => [],
      ),
    };
    const { added } = this;
    if (added.known) return;
    added.known = await added.asking;
    if (this.added === added && added.known.length > 0) void this.suggest();
  }

  private commands(typed: string, added: AddedCommand[]): Suggestion[] {
    const own = SLASH_NAMES.map((name): AddedCommand => ({ name, ...SLASH_COMMANDS[name] }));
    const fits = ({ name }: AddedCommand): boolean =>
      `:${name}`.toLowerCase().includes(`:${typed}`);
    return [...own, ...added].filter(fits).map(({ name, summary, argument }) => {
      const pick = (): void => {
        this.replaceLast(typed.length + 1, `/${name} `);
        if (!argument) this.submit();
      };
      return { label: `/${name}`, hint: argument ? `${summary}: ${argument}` : summary, pick };
    });
  }

  private mentions(query: string, files: string[]): Suggestion[] {
    const insert = (name: string) => (): void =>
      this.replaceLast(query.length + 1, `${mentionOf(name)} `);
    const attached = bestMatches(
      attachmentsOf(this.page.state),
      query,
      ({ id, name }) => `${id} ${name}`,
      MAX_FILES / 2,
    );
    return [
      ...attached.map(({ id, name }) => ({ label: `@${id}`, hint: name, pick: insert(id) })),
      ...bestMatches(files, query, String, MAX_FILES).map((path) => ({
        label: path,
        pick: insert(path),
      })),
    ];
  }

  private replaceLast(length: number, text: string): void {
    const { field } = this;
    field.setRangeText(
      text,
      Math.max(0, field.selectionStart - length),
      field.selectionStart,
      "end",
    );
    this.page.setDraftText(field.value);
    this.close();
  }
}
