// Preloaded into programs that would listen on every interface, so that they keep to this machine.
const { Server } = require("node:net");

Server.prototype.listen = function (port, ...rest) {
  const done = rest.filter((given) => typeof given === "function");
  // A host that is given is looked up first, and the callers read the port straight away.
  this._listen2("127.0.0.1", Number(port), 4, 511);
  for (const listener of done) this.once("listening", listener);
  return this;
};
