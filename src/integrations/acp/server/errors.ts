// Our faults as JSON-RPC errors. `data.code` keeps the name that the HTTP API has for each.
import { INVALID_PARAMS, RpcError } from "../../../platform/json-rpc.ts";
import { toAppError, type ErrorCode } from "../../../protocol/errors.ts";
import { SchemaError } from "../../../protocol/schema.ts";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
const INTERNAL_ERROR = -32603;
const RESOURCE_NOT_FOUND = -32002;

const CODES = new Map<string, number>([
  ["not_found", RESOURCE_NOT_FOUND],
  ["bad_request", INVALID_PARAMS],
  ["folder_missing", INVALID_PARAMS],
  ["too_large", INVALID_PARAMS],
  ["unknown_model", INVALID_PARAMS],
  ["unsupported_media_type", INVALID_PARAMS],
] satisfies [ErrorCode, number][]);

export function runFailure(code: string, message: string): RpcError {
  return new RpcError(INTERNAL_ERROR, message, { code });
}

export function toRpcError(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  if (error instanceof SchemaError) {
    return new RpcError(INVALID_PARAMS, `${error.message}.`, { code: "bad_request" });
  }
  const { code, message } = toAppError(error);
  return new RpcError(CODES.get(code) ?? INTERNAL_ERROR, message, { code });
}
