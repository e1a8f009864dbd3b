import { isObject } from "./schema.ts";

/** Every code that a route can answer with, and its HTTP status. */
export const ERROR_STATUS = {
  bad_request: 400,
  bad_config: 400,
  bad_models: 400,
  bad_archive: 400,
  unknown_model: 400,
  folder_missing: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  session_locked: 409,
  session_unreadable: 409,
  session_busy: 409,
  snapshot_missing: 409,
  conflict: 409,
  nothing_to_redo: 409,
  model_gone: 409,
  nothing_to_resume: 409,
  not_queued: 409,
  question_open: 409,
  not_asked: 409,
  file_error: 409,
  nothing_to_regenerate: 409,
  depth_limit_exceeded: 409,
  local_limit_exceeded: 409,
  resource_exhausted: 409,
  policy_violation: 409,
  port_in_use: 409,
  shutting_down: 409,
  too_large: 413,
  unsupported_media_type: 415,
  internal: 500,
  summary_failed: 502,
  backend_failed: 502,
  disk_full: 507,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

/** A fault that we expect. Its message tells a person what happened and what to do next. */
export class AppError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    /** More fields for the answer, for a client that can use them. */
    readonly details: object = {},
  ) {
    super(message);
  }
}

/** The `code` of a system error, such as ENOENT. */
export function systemCode(error: unknown): string | undefined {
  return isObject(error) && typeof error.code === "string" ? error.code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const FULL_DISK_CODES = ["ENOSPC", "EDQUOT", "EFBIG"];

const FILE_PROBLEMS: Record<string, string> = {
  ENOENT: "does not exist",
  EEXIST: "already exists",
  EISDIR: "is a folder, not a file",
  ENOTDIR: "has a file where a folder is expected",
  ENOTEMPTY: "is not empty",
  EACCES: "may not be used by this account; check its permissions",
  EPERM: "may not be used by this account; check its permissions",
  EROFS: "is on a read-only disk",
  EBUSY: "is in use by another program",
  ELOOP: "is a loop of symbolic links",
  ENAMETOOLONG: "has too long a name",
  EMFILE: "cannot be opened, because too many files are open",
  EIO: "cannot be read or written; check the disk",
};

/** Turns anything thrown into one sentence. Only a bug of ours becomes `internal`. */
export function toAppError(error: unknown): AppError {
  if (error instanceof AppError) return error;
  const code = systemCode(error) ?? "";
  if (FULL_DISK_CODES.includes(code)) {
    return new AppError("disk_full", "The disk is full; free some space, then try again.");
  }
  const problem = FILE_PROBLEMS[code];
  if (problem === undefined) {
    return new AppError("internal", `Something went wrong inside br0agent: ${messageOf(error)}`);
  }
  if (isObject(error) && error.syscall === "uv_cwd") {
    return new AppError("folder_missing", "The current folder has gone; change to another.");
  }
  const path = isObject(error) && typeof error.path === "string" ? error.path : "A file";
  return new AppError("file_error", `${path} ${problem}.`);
}
