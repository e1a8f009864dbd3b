// Bundles the TypeScript into dist/. scripts/prepare.js decides when.
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const buildProgram = require("./split.js");

const SHARED = {
  absWorkingDir: path.join(__dirname, ".."),
  bundle: true,
  write: false,
  logLevel: "warning",
};

const NODE = {
  platform: "node",
  target: "node18",
  format: "cjs",
  // import() becomes a deferred require(), which spares start-up the ES module loader.
  supported: { "dynamic-import": false },
  minifyIdentifiers: !process.env.KEEP_NAMES,
  minifyWhitespace: true,
  minifySyntax: true,
  // Node prints the line that threw, above an error which a library's user has not caught.
  lineLimit: 200,
};

const HELPERS = {
  ...NODE,
  outdir: "dist",
  entryPoints: {
    inspect: "src/cli/inspect.ts",
    common: "src/protocol/names.ts",
    models: "src/config/models-export.ts",
    "search-worker": "src/tools/search/worker.ts",
    "sessions-worker": "src/sessions/search/worker.ts",
    "page-worker": "src/tools/web/worker.ts",
    scratchpad: "src/tools/residents/scratchpad-child.ts",
  },
};

const BROWSER = { target: "es2022", minify: true, outdir: "dist/web" };

const PAGE_ENTRY = "web/main.ts";

/**
 * The bundler makes a file for each set of screens that share code, and a visit would fetch a dozen
 * of them. When every screen that is fetched apart imports the whole page, that is one file.
 */
const SCREENS_IMPORT_PAGE = {
  name: "screens",
  setup(build) {
    build.onResolve({ filter: /\.ts$/ }, ({ path: specifier, resolveDir, kind }) => {
      if (kind !== "dynamic-import") return undefined;
      const file = path.relative(SHARED.absWorkingDir, path.resolve(resolveDir, specifier));
      return { path: file.replaceAll(path.sep, "/"), namespace: "screen" };
    });
    build.onLoad({ filter: /./, namespace: "screen" }, ({ path: file }) => ({
      contents: `import "./${PAGE_ENTRY}"; export * from "./${file}";`,
      resolveDir: SHARED.absWorkingDir,
    }));
  },
};

const PAGE = {
  ...BROWSER,
  format: "esm",
  splitting: true,
  chunkNames: "part-[hash]",
  charset: "utf8",
  plugins: [SCREENS_IMPORT_PAGE],
  entryPoints: [
    { in: PAGE_ENTRY, out: "app" },
    { in: "web/styles/index.css", out: "app" },
  ],
};

const BROWSER_COMMON = {
  ...BROWSER,
  format: "esm",
  entryPoints: { common: "src/protocol/names.ts" },
};

/** The entry is left as one import of the page's own part, which takes its place to save a round trip. */
async function buildPage() {
  const { outputFiles } = await esbuild.build({ ...SHARED, ...PAGE });
  const named = (name) => outputFiles.find((output) => path.basename(output.path) === name);
  const entry = named("app.js");
  const [, partName] = /^import"\.\/(part-\w+\.js)";\s*$/.exec(entry.text) ?? [];
  if (!partName) throw new Error("The page's script was not bundled as one part.");
  const moved = (output) => ({
    path: output === named(partName) ? entry.path : output.path,
    contents: output.text.replaceAll(partName, "app.js"),
  });
  return { outputFiles: outputFiles.filter((output) => output !== entry).map(moved) };
}

/** One wide character in a regular expression would make V8 hold the whole source at twice the size. */
function toAscii(code) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return code.replace(/[\u0080-\uffff]/g, escape);
}

/** The form that code-cache.js loads: a hash, then one function. */
function asLinked(output) {
  if (!["main.js", "extras.js"].includes(path.basename(output.path))) return output;
  const code = `(function (require, module, __dirname) {${toAscii(output.text)}})`;
  const hash = createHash("sha256").update(code).digest("hex");
  return { path: output.path, contents: `// ${hash}\n${code}` };
}

// Each file is renamed into place, so a process that starts meanwhile never loads half of one.
function publish({ path: file, contents }) {
  const temporary = `${file}.${process.pid}`;
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(temporary, contents);
  fs.renameSync(temporary, file);
}

function removeOldParts(outputs) {
  const folder = path.join(SHARED.absWorkingDir, BROWSER.outdir);
  const files = fs.readdirSync(folder).filter((name) => /^part-\w+\.js$/.test(name));
  for (const file of files.map((name) => path.join(folder, name))) {
    if (!outputs.some((output) => output.path === file)) fs.rmSync(file, { force: true });
  }
}

Promise.all([
  buildProgram({ ...SHARED, ...NODE }),
  buildPage(),
  ...[HELPERS, BROWSER_COMMON].map((options) => esbuild.build({ ...SHARED, ...options })),
])
  .then((results) => results.flatMap((result) => result.outputFiles))
  .then((outputs) => {
    outputs.map(asLinked).forEach(publish);
    removeOldParts(outputs);
  })
  .catch((error) => {
    const wasPrintedByBundler = Array.isArray(error.errors);
    if (!wasPrintedByBundler) console.error(error.message);
    process.exitCode = 1;
  });
