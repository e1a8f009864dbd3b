// Keeps V8's compiled form of what a command ran in its first second, which spares later starts the
// parsing. Each kind of command has its own, because loading code that it never runs costs time too.
const fs = require("node:fs");
const path = require("node:path");
const { Script } = require("node:vm");

const WARM_MS = 1000;
const PIECE_BYTES = 64 * 1024;

/** V8 runs damaged code as it is, and crashes. A second copy shows damage sooner than a checksum would. */
function readIfWhole(file) {
  let descriptor;
  try {
    descriptor = fs.openSync(file, "r");
    const copy = Buffer.allocUnsafe(fs.fstatSync(descriptor).size >> 1);
    const piece = Buffer.allocUnsafe(PIECE_BYTES);
    fs.readSync(descriptor, copy);
    for (let start = 0; start < copy.length; start += PIECE_BYTES) {
      const again = piece.subarray(0, fs.readSync(descriptor, piece));
      if (!again.equals(copy.subarray(start, start + PIECE_BYTES))) return undefined;
    }
    return copy;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

function save(file, bytes) {
  const temporary = `${file}.${process.pid}`;
  try {
    if (!fs.existsSync(path.dirname(file))) fs.mkdirSync(path.dirname(file), { mode: 0o700 });
    fs.writeFileSync(temporary, Buffer.concat([bytes, bytes]), { mode: 0o600 });
    fs.renameSync(temporary, file);
  } catch {
    // Without a cache, the next start is only slower.
    if (fs.existsSync(temporary)) fs.rmSync(temporary, { force: true });
  }
}

/** A command that fails has not run the usual code. */
function whenWarm(action) {
  const atExit = (code) => code === 0 && action();
  process.once("exit", atExit);
  setTimeout(() => {
    process.off("exit", atExit);
    action();
  }, WARM_MS).unref();
}

/** V8 checks only a source's length, so a cache begins with its bundle's first line, which holds a hash. */
function compile(filename, cacheFile) {
  const source = fs.readFileSync(filename, "latin1");
  const mark = Buffer.from(source.slice(0, source.indexOf("\n") + 1));
  const cache = cacheFile && readIfWhole(cacheFile);
  const isFresh = cache && mark.equals(cache.subarray(0, mark.length));
  const cachedData = isFresh ? cache.subarray(mark.length) : undefined;
  const script = new Script(source, { filename, cachedData });
  if (cacheFile && script.cachedDataRejected !== false) {
    whenWarm(() => save(cacheFile, Buffer.concat([mark, script.createCachedData()])));
  }
  return script;
}

/** Gives a module of main.js or extras.js by "<bundle>:<path>", which is how they ask each other. */
module.exports = function requireLinked(folder, module, cacheOf) {
  const bundles = {};
  function load(bundle) {
    const loaded = {};
    const script = compile(path.join(folder, `${bundle}.js`), cacheOf?.(bundle));
    script.runInThisContext()(link, loaded, folder);
    return loaded.exports;
  }
  function link(name) {
    const [, bundle, inside] = /^(main|extras):(.*)/.exec(name) ?? [];
    if (!bundle) return require(name);
    bundles[bundle] ??= load(bundle);
    return bundles[bundle][inside]();
  }
  return link(module);
};
