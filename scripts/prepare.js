// Makes a checkout runnable: installs the dev tools and builds, each only when it is stale.
// This runs at every start, so the fresh case costs one stat call an input and loads nothing else.
const fs = require("node:fs");
const path = require("node:path");

const ROOT = path.join(__dirname, "..");
const STAMP = path.join(ROOT, "dist", "stamp");
const INPUTS = ["src", "web", "diagnose/model", "scripts", "package.json"];
const MAY_BE_GONE = { throwIfNoEntry: false };

function readIfPresent(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
}

/** Folders too, since a folder's time changes when a file comes or goes. */
function pathsUnder(name) {
  if (!fs.statSync(`${ROOT}/${name}`).isDirectory()) return [name];
  const entries = fs.readdirSync(`${ROOT}/${name}`).filter((entry) => !entry.startsWith("."));
  return [name, ...entries.flatMap((entry) => pathsUnder(`${name}/${entry}`))];
}

function stateOf(names) {
  const times = names.map((name) => fs.statSync(`${ROOT}/${name}`, MAY_BE_GONE)?.mtimeMs ?? null);
  return JSON.stringify({ keepsNames: Boolean(process.env.KEEP_NAMES), times });
}

function isFresh() {
  const [state, ...names] = readIfPresent(STAMP)?.split("\n") ?? [];
  return state === stateOf(names);
}

function hasPinnedTools(folder) {
  const { devDependencies } = require(path.join(folder, "package.json"));
  return Object.entries(devDependencies).every(([name, version]) => {
    const manifest = readIfPresent(path.join(folder, "node_modules", name, "package.json"));
    return manifest !== undefined && JSON.parse(manifest).version === version;
  });
}

function ensureTools(folder = ROOT) {
  if (hasPinnedTools(folder)) return;
  console.error("Installing the development tools...");
  // Both keep to the lock file, but `ci` refuses one that lacks another platform's optional package.
  const verb = folder === ROOT ? "ci" : "install --no-save";
  const command = `npm ${verb} --include=dev --ignore-scripts --no-audit --no-fund`;
  // Its output goes to stderr, because stdout may be a script's input.
  const options = { cwd: folder, shell: true, stdio: ["ignore", 2, 2] };
  if (require("node:child_process").spawnSync(command, options).status !== 0) {
    throw new Error(
      `the development tools could not be installed. Run "npm ${verb}" in ${folder}.`,
    );
  }
}

function ensureBuilt() {
  if (isFresh()) return;
  const names = INPUTS.flatMap(pathsUnder);
  const stamp = [stateOf(names), ...names].join("\n");
  ensureTools();
  console.error("Building br0agent...");
  // In a process of its own, so that the bundler's memory and helper do not stay in ours.
  const script = path.join(__dirname, "build.js");
  const options = { stdio: ["ignore", 2, 2] };
  if (require("node:child_process").spawnSync(process.execPath, [script], options).status !== 0) {
    throw new Error("the build failed. The cause is printed above.");
  }
  fs.writeFileSync(STAMP, stamp);
}

/** For commands: builds when needed, and exits with one sentence when that fails. */
function ensureBuiltOrExit() {
  try {
    ensureBuilt();
  } catch (error) {
    console.error(`br0agent: ${error.message}`);
    process.exit(1);
  }
}

module.exports = { ROOT, ensureTools, ensureBuilt, ensureBuiltOrExit };
