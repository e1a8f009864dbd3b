// Runs one folder of tests: node scripts/test.js FOLDER [PART OF A FILE NAME...]
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const bundle = require("./bundle.js");
const { ROOT, ensureTools } = require("./prepare.js");

const [suite, ...filters] = process.argv.slice(2);
const names = fs
  .readdirSync(path.join(ROOT, "diagnose", suite))
  .filter((name) => name.endsWith(".test.ts"))
  .filter((name) => filters.length === 0 || filters.some((filter) => name.includes(filter)));
if (names.length === 0) {
  console.error(`No test file in diagnose/${suite} matches: ${filters.join(" ")}`);
  process.exit(2);
}

// A suite with packages of its own installs them at its first run.
const folder = path.join(ROOT, "diagnose", suite);
if (fs.existsSync(path.join(folder, "package.json"))) ensureTools(folder);

// Node would leave a core free, but these tests spend much of their time waiting.
const [major, minor] = process.versions.node.split(".").map(Number);
const canChoose = major > 20 || (major === 20 && minor >= 10);
const lanes = canChoose
  ? [`--test-concurrency=${Math.min(require("node:os").cpus().length, 4)}`]
  : [];
const args = [
  "--enable-source-maps",
  "--test",
  "--test-reporter=spec",
  ...lanes,
  ...bundle(suite, names),
];
process.exit(spawnSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" }).status ?? 1);
