// Loaded with `node --import`. It sends each changing call of node:fs through the injector.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { findPath, isNested, openPaths, planCall } from "./injector.js";
import { HANDLE_METHODS, OPERATIONS } from "./operations.js";

function sendSignal({ signal }) {
  if (signal) process.kill(process.pid, signal);
}

function wrapSync(name, original) {
  return (...args) => {
    const plan = planCall(name, args);
    if (plan.isSkipped) throw plan.error;

    try {
      const result = isNested.run(true, original, ...plan.args);
      if (plan.error) throw plan.error;
      if (name === "open") openPaths.set(result, findPath(args[0]));

      return result;
    } finally {
      sendSignal(plan);
    }
  };
}

function wrapCallback(name, original) {
  return (...args) => {
    const callback = args.pop();
    const wasNested = isNested.getStore();
    const plan = planCall(name, args);
    if (plan.isSkipped) return process.nextTick(callback, plan.error);

    isNested.run(true, original, ...plan.args, (error, ...results) => {
      if (name === "open" && !error) openPaths.set(results[0], findPath(args[0]));

      sendSignal(plan);
      isNested.run(wasNested, callback, plan.error ?? error, ...results);
    });
  };
}

function wrapPromise(name, original) {
  return async (...args) => {
    const plan = planCall(name, args);
    if (plan.isSkipped) throw plan.error;

    try {
      const result = await isNested.run(true, original, ...plan.args);
      if (plan.error) throw plan.error;
      if (name === "open") wrapHandle(result, findPath(args[0]));

      return result;
    } finally {
      sendSignal(plan);
    }
  };
}

function wrapHandle(handle, path) {
  const { fd } = handle;

  openPaths.set(fd, path);
  handle.once("close", () => openPaths.delete(fd));

  for (const [method, name] of Object.entries(HANDLE_METHODS)) {
    const original = handle[method].bind(handle);
    const wrapped = wrapPromise(name, (_handle, ...args) => original(...args));

    handle[method] = (...args) => wrapped(handle, ...args);
  }
}

function wrapClose(_name, original) {
  return (descriptor, ...rest) => {
    openPaths.delete(descriptor);

    return original(descriptor, ...rest);
  };
}

function replaceFunction(owner, key, name, wrap) {
  const original = owner[key];
  if (!original) return;

  // `util.promisify` reads hidden properties of the function.
  const properties = Object.getOwnPropertyDescriptors(original);

  owner[key] = Object.defineProperties(wrap(name, original), properties);
}

for (const name of Object.keys(OPERATIONS)) {
  replaceFunction(fs, `${name}Sync`, name, wrapSync);
  replaceFunction(fs, name, name, wrapCallback);
  replaceFunction(fs.promises, name, name, wrapPromise);
}

replaceFunction(fs, "closeSync", "close", wrapClose);
replaceFunction(fs, "close", "close", wrapClose);

syncBuiltinESMExports();
