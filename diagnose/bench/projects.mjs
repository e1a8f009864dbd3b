// The repositories that the agents work in.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { sourceFile } from "./provider.mjs";

export function write(file, content) {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content));
}

export const source = (i) =>
  `file ${i};\nrevision 0;\n${Array.from({ length: 20 }, (_, n) => `line ${n} of a small text file, number ${i}\n`).join("")}`;

export function repository(dir, files) {
  for (let i = 0; i < files; i++) write(sourceFile(dir, i), source(i));
  const git = (...args) =>
    execFileSync(
      "git",
      [
        "-c",
        "user.name=bench",
        "-c",
        "user.email=bench@example.invalid",
        "-c",
        "gc.auto=0",
        ...args,
      ],
      { cwd: dir },
    );
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "start");
  return dir;
}
