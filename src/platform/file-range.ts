// Blocking reads of a part of a file. Each gives fewer bytes where the file ends sooner.
import { closeSync, openSync, readSync } from "node:fs";

export function withFile<Result>(file: string, use: (descriptor: number) => Result): Result {
  const descriptor = openSync(file, "r");
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function readAt(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, position));
}

export function readRange(file: string, start: number, end: number): Buffer {
  return withFile(file, (descriptor) => readAt(descriptor, start, end - start));
}
