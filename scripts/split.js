// Builds the program as two bundles: main.js, and extras.js for what most runs never use.
// Each module is in just one of them. code-cache.js links the two by the names given here.
const path = require("node:path");
const esbuild = require("esbuild");

const ENTRY = "src/cli/main.ts";
const LIBRARY_ENTRY = "src/embed/agent.ts";

/** What an import() of one of these brings in goes into extras.js, unless main.js needs it too. */
const SELDOM_USED = [
  /^src\/(integrations\/|whole-sessions)/,
  /^src\/agent\/(team|undo|learning)\//,
  /^src\/agent\/(compaction|context-desk|mentions|too-large)/,
  /^src\/tools\/(web|screenshot|residents|patch)\//,
  /^src\/tools\/(context-calls|memory-calls|commands\/sandbox)/,
  /^src\/(sessions\/search|telemetry|knowledge|artifacts|git)\//,
  /^src\/providers\/setup\//,
  /^src\/cli\/(?!serve|prompt)/,
];

/** Leaves out the modules that `isElsewhere` accepts, and adds their names to `linked`. */
function linking(root, prefix, linked, isElsewhere) {
  function resolve({ path: specifier, resolveDir, kind }) {
    const name = path.relative(root, path.resolve(resolveDir, specifier)).replaceAll(path.sep, "/");
    if (!isElsewhere(name, kind)) return undefined;
    linked.add(name);
    return { path: `${prefix}:${name}`, external: true };
  }
  return { name: "link", setup: (build) => build.onResolve({ filter: /^\..*\.ts$/ }, resolve) };
}

function bundleOf(options, name, modules, plugin) {
  const entries = [...modules]
    .sort((first, second) => (first < second ? -1 : 1))
    .map((file) => `"${file}": () => require("./${file}")`);
  return esbuild.build({
    ...options,
    stdin: { contents: `module.exports = {${entries.join()}};`, resolveDir: options.absWorkingDir },
    outfile: `dist/${name}.js`,
    metafile: true,
    plugins: [plugin],
  });
}

module.exports = async function buildProgram(options) {
  const root = options.absWorkingDir;
  const [ofMain, ofExtras] = [new Set([ENTRY]), new Set([LIBRARY_ENTRY])];
  const isSeldom = (name, kind) =>
    kind === "dynamic-import" && SELDOM_USED.some((pattern) => pattern.test(name));
  const buildMain = () =>
    bundleOf(options, "main", ofMain, linking(root, "extras", ofExtras, isSeldom));
  const { inputs } = (await buildMain()).metafile;
  const toMain = linking(root, "main", ofMain, (name) => name in inputs);
  const extras = await bundleOf(options, "extras", ofExtras, toMain);
  // Only now is it known which of its modules main.js must offer.
  return { outputFiles: [...extras.outputFiles, ...(await buildMain()).outputFiles] };
};
