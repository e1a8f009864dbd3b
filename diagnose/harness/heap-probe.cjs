// Loaded into a server: at a signal it collects the garbage, and prints the bytes still in use.
process.on("SIGUSR2", () => {
  // The second pass frees the buffers that the first found dead.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  console.error(`in use: ${heapUsed + external}`);
});

const IDLE_MS = 30_000;

if (process.env.HURRY_IDLE) {
  const { setTimeout } = globalThis;
  globalThis.setTimeout = (action, delayMs, ...rest) =>
    setTimeout(action, delayMs === IDLE_MS ? 200 : delayMs, ...rest);
}
