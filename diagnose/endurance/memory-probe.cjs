// Loaded into the server with --require and --expose-gc. On SIGUSR2 it prints the bytes in use.
process.on("SIGUSR2", () => {
  // The second pass frees the buffers that the first found dead.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  process.stdout.write(`bytes ${heapUsed + external}\n`);
});
