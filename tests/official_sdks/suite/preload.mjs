// Loaded into every server that the suite starts.
import { Server } from "node:net";

// The servers of different tests must not take each other's runs.
process.env.WORLDGATE_APPLICATION = `suite-${process.pid}`;

// They would listen on every interface.
const { listen } = Server.prototype;
Server.prototype.listen = function (port, host, ...rest) {
  return listen.call(this, port, host ?? "127.0.0.1", ...rest);
};

// Node 20 lacks this.
Promise.withResolvers ??= () => {
  const settlers = {};
  const promise = new Promise((resolve, reject) => Object.assign(settlers, { resolve, reject }));
  return { promise, ...settlers };
};
