// All that is remembered of one project, for a client. A part that cannot be read is a warning.
import type { Settings } from "../../config/settings.ts";
import { unifiedDiff } from "../../platform/unified-diff.ts";
import { toAppError } from "../../protocol/errors.ts";
import type { MemoryView, Proposal } from "../../protocol/memory.ts";
import { encodingWarnings } from "../encoding-warning.ts";
import type { Shelf } from "../skills/shelf.ts";
import type { Facts } from "./facts.ts";
import { Proposals, textInUse, type StoredProposal } from "./proposals.ts";
import { factsOf } from "./recall.ts";

function viewOf({ skill, ...proposal }: StoredProposal): Proposal {
  if (!skill) return proposal;
  const patch = unifiedDiff(textInUse(skill), proposal.text).text;
  return { ...proposal, skill: { name: skill.name, path: skill.path, patch } };
}

export class ProjectMemory {
  readonly facts: Facts;
  readonly proposals: Proposals;

  constructor(
    primary: string,
    private readonly settings: Settings,
  ) {
    this.facts = factsOf(primary, settings);
    this.proposals = new Proposals(this.facts);
  }

  view(shelf: Shelf | undefined): MemoryView {
    const warnings = [...(shelf?.warnings ?? [])];
    function orWarn<Item>(read: () => Item[]): Item[] {
      try {
        return read();
      } catch (error) {
        warnings.push(toAppError(error).message);
        return [];
      }
    }
    const skills = (shelf?.skills ?? []).map(({ name, description, file: path, source }) => {
      return { name, description, path, source };
    });
    const facts = orWarn(() => this.facts.list());
    warnings.push(...encodingWarnings(this.facts.file, facts));
    return {
      project: this.facts.folder.project,
      path: this.facts.file,
      facts,
      skills,
      proposals: orWarn(() => this.proposals.list().map(viewOf)),
      isLearning: this.settings.config().learning.enabled,
      warnings,
    };
  }
}
