// Loaded into the server with --require. It counts the steps that change the disk, and sends the
// process SIGKILL at a chosen one, which reaches moments too short for any clock to hit.
// On SIGUSR2 it prints the count so far, and reads the next step to die at from FUSE_FILE.
const fs = require("node:fs");

const CHANGES = ["rename", "rm", "rmdir", "unlink", "mkdir", "chmod", "symlink", "truncate"];

let fatalStep = Number(fs.readFileSync(process.env.FUSE_FILE, "utf8"));
let stepCount = 0;

const isFatal = () => ++stepCount === fatalStep;
const die = () => process.kill(process.pid, "SIGKILL");
const firstHalf = (content) => Buffer.from(content).subarray(0, Buffer.byteLength(content) >> 1);

function watch(owner, name, tear) {
  const original = owner[name];
  owner[name] = function (...args) {
    if (isFatal()) die();
    // The kernel may end a write between any two pages.
    if (tear && isFatal()) {
      tear.apply(this, args);
      die();
    }
    return original.apply(this, args);
  };
}

const { writeFileSync } = fs;
const tearFile = (file, content, options) =>
  writeFileSync(file, firstHalf(content), typeof options === "object" ? options : undefined);

function tearHandle(content) {
  tearFile(this.fd, content);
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
for (const name of ["writeFileSync", "writeFile"]) watch(fs, name, tearFile);
void watchHandles();

process.on("SIGUSR2", () => {
  process.stdout.write(`steps ${stepCount}\n`);
  fatalStep = Number(fs.readFileSync(process.env.FUSE_FILE, "utf8"));
  stepCount = 0;
});
