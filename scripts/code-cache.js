// Keeps V8's compiled form of a bundle beside it, which spares each start the parsing.
// V8 refuses a cache from another version of itself, and the bundle is then compiled as usual.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const cacheOf = (file) => `${file}.cache`;

function compile(file, source, cachedData) {
  const wrapped = `(function (exports, require, module, __filename, __dirname) {${source}\n})`;
  return new Script(wrapped, { filename: file, cachedData });
}

/** V8 checks only the source's length, so both files begin with the same line, which holds a hash. */
function withCache(file, code) {
  const { setFlagsFromString } = require("node:v8");
  const mark = `// ${require("node:crypto").createHash("sha256").update(code).digest("hex")}\n`;
  setFlagsFromString("--no-lazy");
  const script = compile(file, mark + code);
  setFlagsFromString("--lazy");
  return [
    {
      path: cacheOf(file),
      contents: Buffer.concat([Buffer.from(mark), script.createCachedData()]),
    },
    { path: file, contents: mark + code },
  ];
}

function requireCached(file, link = require) {
  const source = fs.readFileSync(file, "utf8");
  const mark = source.slice(0, source.indexOf("\n") + 1);
  const cache = fs.existsSync(cacheOf(file)) ? fs.readFileSync(cacheOf(file)) : undefined;
  const isFresh = cache?.toString("latin1", 0, mark.length) === mark;
  const script = compile(file, source, isFresh ? cache.subarray(mark.length) : undefined);
  const loaded = { exports: {} };
  script.runInThisContext()(loaded.exports, link, loaded, file, path.dirname(file));
  return loaded.exports;
}

/** Gives a module of main.js or extras.js by "<bundle>:<path>", which is how they ask each other. */
function requireLinked(folder, module) {
  const bundles = {};
  function link(name) {
    const [, bundle, inside] = /^(main|extras):(.*)/.exec(name) ?? [];
    if (!bundle) return require(name);
    bundles[bundle] ??= requireCached(path.join(folder, `${bundle}.js`), link);
    return bundles[bundle][inside]();
  }
  return link(module);
}

module.exports = { withCache, requireCached, requireLinked };
