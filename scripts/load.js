// What the entry files call: gives the built program, from a checkout or from an installed package.
const fs = require("node:fs");
const path = require("node:path");
const requireLinked = require("./code-cache.js");

const ROOT = path.dirname(__dirname);
const DIST = path.join(ROOT, "dist");
const IS_CHECKOUT = fs.existsSync(path.join(ROOT, "src"));

/** An installed package may be read-only, so its cache is in the data folder. */
function cacheFolder() {
  if (IS_CHECKOUT) return path.join(DIST, "cache");
  const data = process.env.BR0AGENT_HOME || path.join(require("node:os").homedir(), ".br0agent");
  return path.isAbsolute(data) ? path.join(data, "cache") : undefined;
}

function kindOfCommand(argv) {
  if (argv.includes("-p")) return "prompt";
  const isOther =
    /^\w/.test(argv[0] ?? "") || argv.some((word) => /^(-[hv]|--(help|version|acp))$/.test(word));
  return isOther ? "other" : "server";
}

function ensureBuiltOrExit() {
  if (IS_CHECKOUT) require("./prepare.js").ensureBuiltOrExit();
}

function runCommand(argv) {
  ensureBuiltOrExit();
  const folder = cacheFolder();
  const cacheOf = (bundle) =>
    folder && path.join(folder, `${bundle}-${kindOfCommand(argv)}-${process.version}`);
  requireLinked(DIST, "main:src/cli/main.ts", cacheOf).main(argv);
}

function ensureBuilt() {
  if (IS_CHECKOUT) require("./prepare.js").ensureBuilt();
}

/** With no cache: that would be written from inside someone else's program. */
function loadLibrary() {
  ensureBuilt();
  return requireLinked(DIST, "extras:src/embed/agent.ts");
}

module.exports = { ensureBuilt, loadLibrary, runCommand };

// npm's prepare step, which it also runs on a package that is installed from its unpacked folder.
if (require.main === module) ensureBuiltOrExit();
