// Loaded into the server with --require. It counts the steps that change the disk, and sends the
// process SIGKILL at a chosen one, which reaches moments too short for any clock to hit.
// On SIGUSR2 it prints the counts so far, and reads the next moment to die at from FUSE_FILE.
const fs = require("node:fs");

const { writeFileSync } = fs;
const CHANGES = ["rename", "rm", "rmdir", "unlink", "mkdir", "chmod", "symlink", "truncate"];

const readFuse = () => JSON.parse(fs.readFileSync(process.env.FUSE_FILE, "utf8"));
let fatal = readFuse();
let counts = { step: 0, projectWrite: 0 };

const isFatal = (kind) => ++counts[kind] === fatal[kind];
const die = () => process.kill(process.pid, "SIGKILL");
const firstHalf = (content) => Buffer.from(content).subarray(0, Buffer.byteLength(content) >> 1);

/** Takes a path, a descriptor or a handle. The server is started in the project. */
function isInProject(file) {
  const descriptor = file.fd ?? file;
  const isOpen = typeof descriptor === "number";
  const path = isOpen ? fs.readlinkSync(`/proc/self/fd/${descriptor}`) : String(file);
  return path.startsWith(process.cwd());
}

/** The kernel may end a write between any two pages. */
function tearIfFatal(file, content, options) {
  if (!isFatal("step") && !(isInProject(file) && isFatal("projectWrite"))) return;
  writeFileSync(file.fd ?? file, firstHalf(content), typeof options === "object" ? options : {});
  die();
}

function watch(owner, name, beforehand) {
  const original = owner[name];
  owner[name] = function (...args) {
    if (isFatal("step")) die();
    beforehand?.apply(this, args);
    return original.apply(this, args);
  };
}

function tearHandle(content) {
  tearIfFatal(this, content);
}

async function watchHandles() {
  const handle = await fs.promises.open(__filename);
  const prototype = Object.getPrototypeOf(handle);
  watch(prototype, "writeFile", tearHandle);
  for (const name of ["truncate", "sync"]) watch(prototype, name);
  await handle.close();
}

for (const name of CHANGES) {
  watch(fs, `${name}Sync`);
  watch(fs.promises, name);
}
for (const name of ["writeFileSync", "writeFile"]) watch(fs, name, tearIfFatal);
void watchHandles();

process.on("SIGUSR2", () => {
  process.stdout.write(`${JSON.stringify(counts)}\n`);
  fatal = readFuse();
  counts = { step: 0, projectWrite: 0 };
});
