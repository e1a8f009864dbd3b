// Loaded into the server under test. It lets it dial one port, and reports any other attempt.
const { Socket } = require("node:net");

const connect = Reflect.get(Socket.prototype, "connect");

Socket.prototype.connect = function (...args) {
  const { host, port, path } = args.flat()[0];
  if (host === "127.0.0.1" && String(port) === process.env.FENCE_PORT) {
    return connect.apply(this, args);
  }
  console.error(`fenced off: ${path ?? `${host}:${port}`}`);
  process.nextTick(() => this.destroy(new Error("fenced off")));
  return this;
};
