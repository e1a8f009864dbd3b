// Named groups of folders. A session copies its workspace's folders, and is not tied to it after.
import { dirname } from "node:path";
import {
  makeFolder,
  makePrivateFolder,
  randomName,
  replacePrivateFile,
} from "../platform/atomic-file.ts";
import { resolveLinks } from "../platform/paths.ts";
import { workspaceSchema, type Workspace } from "../protocol/api.ts";
import { AppError } from "../protocol/errors.ts";
import { array, integer, object } from "../protocol/schema.ts";
import { clip, oneLine } from "../protocol/text.ts";
import type { Config } from "./config.ts";
import { readStored } from "./stored-file.ts";

const WORKSPACES_VERSION = 1;
const MAX_NAME_LENGTH = 100;

const fileSchema = object({
  version: integer({ min: WORKSPACES_VERSION, max: WORKSPACES_VERSION }),
  workspaces: array(workspaceSchema),
});

const tidy = (name: string): string => clip(oneLine(name), MAX_NAME_LENGTH);

function requireMember({ folders }: Workspace, folder: string): void {
  if (folders.includes(folder)) return;
  throw new AppError("bad_request", `${folder} is not one of this workspace's folders.`);
}

/** The file is read for each call, so that another process's changes are never overwritten. */
export class Workspaces {
  constructor(private readonly config: Config["workspace"]) {}

  list(): Workspace[] {
    return readStored(this.config.file, fileSchema)?.workspaces ?? [];
  }

  get(id: string): Workspace {
    const workspace = this.list().find((candidate) => candidate.id === id);
    if (workspace) return workspace;
    throw new AppError("not_found", `There is no workspace "${clip(id, 80)}".`);
  }

  create(name: string): Workspace {
    const others = this.list();
    makeFolder(this.config.defaultFolder);
    const primary = resolveLinks(this.config.defaultFolder);
    const workspace = { id: randomName(), name: tidy(name), folders: [primary], primary };
    this.save([...others, workspace]);
    return workspace;
  }

  remove(id: string): void {
    this.get(id);
    this.save(this.list().filter((workspace) => workspace.id !== id));
  }

  rename(id: string, name: string): Workspace {
    return this.replace({ ...this.get(id), name: tidy(name) });
  }

  addFolder(id: string, folder: string): Workspace {
    const workspace = this.get(id);
    return this.replace({ ...workspace, folders: [...new Set([...workspace.folders, folder])] });
  }

  removeFolder(id: string, folder: string): Workspace {
    const workspace = this.get(id);
    requireMember(workspace, folder);
    const folders = workspace.folders.filter((other) => other !== folder);
    const primary = workspace.primary === folder ? folders[0] : workspace.primary;
    if (primary === undefined) {
      throw new AppError("bad_request", "A workspace keeps one folder; add another first.");
    }
    return this.replace({ ...workspace, folders, primary });
  }

  setPrimary(id: string, primary: string): Workspace {
    const workspace = this.get(id);
    requireMember(workspace, primary);
    return this.replace({ ...workspace, primary });
  }

  private replace(changed: Workspace): Workspace {
    this.save(this.list().map((workspace) => (workspace.id === changed.id ? changed : workspace)));
    return changed;
  }

  private save(workspaces: Workspace[]): void {
    const file = resolveLinks(this.config.file);
    makePrivateFolder(dirname(file));
    const text = JSON.stringify({ version: WORKSPACES_VERSION, workspaces }, null, 2);
    replacePrivateFile(file, `${text}\n`);
  }
}
