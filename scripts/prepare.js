// Makes a checkout runnable: installs the dev tools and builds, each only when it is stale.
// This runs at every start, so the fresh case costs a few stat calls and loads nothing else.
const fs = require("node:fs");
const path = require("node:path");

const ROOT = path.join(__dirname, "..");
const STAMP = path.join(ROOT, "dist", "stamp");
const INPUTS = ["src", "web", "diagnose/model", "scripts", "package.json"];

function readIfPresent(file) {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
}

function describeInput(name) {
  const stats = fs.statSync(`${ROOT}/${name}`);
  if (!stats.isDirectory()) return `${name} ${stats.size} ${stats.mtimeMs}\n`;
  return fs
    .readdirSync(`${ROOT}/${name}`)
    .filter((entry) => !entry.startsWith("."))
    .map((entry) => describeInput(`${name}/${entry}`))
    .join("");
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
  const isInstalledPackage = !fs.existsSync(path.join(ROOT, "src"));
  if (isInstalledPackage) return;
  // The compiled form of the bundle is good for one version of Node only.
  const inputs = `${process.version}\n${INPUTS.map(describeInput).join("")}`;
  if (readIfPresent(STAMP) === inputs) return;
  ensureTools();
  console.error("Building br0agent...");
  // In a process of its own, so that the bundler's memory and helper do not stay in ours.
  const script = path.join(__dirname, "build.js");
  const options = { stdio: ["ignore", 2, 2] };
  if (require("node:child_process").spawnSync(process.execPath, [script], options).status !== 0) {
    throw new Error("the build failed. The cause is printed above.");
  }
  fs.writeFileSync(STAMP, inputs);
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

function load(bundle) {
  ensureBuiltOrExit();
  return require("./code-cache.js").requireCached(path.join(ROOT, "dist", `${bundle}.js`));
}

function link(name) {
  return require("./code-cache.js").requireLinked(path.join(ROOT, "dist"), name);
}

function loadProgram() {
  ensureBuiltOrExit();
  return link("main:src/cli/main.ts");
}

function loadLibrary() {
  ensureBuilt();
  return link("extras:src/embed/agent.ts");
}

module.exports = {
  ROOT,
  ensureTools,
  ensureBuilt,
  ensureBuiltOrExit,
  load,
  loadProgram,
  loadLibrary,
};

if (require.main === module) ensureBuiltOrExit();
