// What each agent takes on the disk.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join, resolve } from "node:path";
import { opt, PEERS } from "./options.mjs";

const readJson = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

function sizeOf(packages) {
  const lines = execFileSync("du", ["-skc", ...packages], { encoding: "utf8" }).trim();
  return { "disk MB": parseInt(lines.split("\n").at(-1)) / 1024, packages: packages.length };
}

/** The checkout as npm would install it. */
export function unpack(folder) {
  const options = { cwd: folder, encoding: "utf8" };
  const tarball = execFileSync("npm", ["pack", "--silent", resolve(opt.checkout)], options).trim();
  execFileSync("tar", ["xzf", tarball], options);
  return sizeOf([join(folder, "package")]);
}

/** Version, disk size and package count of a peer together with all that it depends on. */
export function installed(name) {
  const seen = new Set();
  const visit = (dependency, from) => {
    const dir = join(from, "node_modules", dependency);
    if (!fs.existsSync(join(dir, "package.json"))) {
      return from === PEERS || visit(dependency, dirname(from));
    }
    if (seen.has(dir)) return;
    seen.add(dir);
    const { dependencies, optionalDependencies, peerDependencies } = readJson(
      join(dir, "package.json"),
    );
    for (const next of Object.keys({
      ...dependencies,
      ...optionalDependencies,
      ...peerDependencies,
    })) {
      visit(next, dir);
    }
  };
  visit(name, PEERS);
  return {
    version: readJson(join(PEERS, "node_modules", name, "package.json")).version,
    figures: sizeOf([...seen]),
  };
}
