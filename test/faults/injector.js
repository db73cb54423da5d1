// Runs inside the product. It logs each operation on a watched file, and gives one of them a fault.
import { AsyncLocalStorage } from "node:async_hooks";
import fs from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { OPERATIONS } from "./operations.js";
import { isWatched, nameInSandbox } from "./paths.js";

const { root, log, fault } = JSON.parse(process.env.FAULT_PLAN);

const { writeSync } = fs;
const logDescriptor = fs.openSync(log, "w");
let count = 0;

/** True inside a wrapped function. `writeFile` calls `open` and `write`, but is one operation. */
export const isNested = new AsyncLocalStorage();

/** The path of each open descriptor. */
export const openPaths = new Map();

/** `file` is a path, a URL, a descriptor or a FileHandle. */
export function findPath(file) {
  if (file instanceof URL) return fileURLToPath(file);
  if (typeof file === "string" || Buffer.isBuffer(file)) return resolve(String(file));

  return openPaths.get(file?.fd ?? file);
}

function createError(name, path) {
  const code = OPERATIONS[name].error;
  const error = new Error(`${code}: injected fault, ${name} '${path}'`);

  return Object.assign(error, { code, errno: -constants.errno[code], syscall: name, path });
}

function planFault(name, args, path) {
  const { halve, returnsCount } = OPERATIONS[name];

  switch (fault.kind) {
    case "fail":
      return { isSkipped: true, error: createError(name, path) };
    case "short":
      return { args: halve(args), error: returnsCount ? undefined : createError(name, path) };
    case "kill":
      return { args, signal: "SIGKILL" };
    case "short-kill":
      return { args: halve(args), signal: "SIGKILL" };
    case "interrupt":
      return { args, signal: "SIGINT" };
  }
}

/**
 * Says what to do with one call: make it with `args` unless it `isSkipped`,
 * then send this process the `signal`, then throw the `error`.
 */
export function planCall(name, args) {
  const { target = 0, changes = () => true } = OPERATIONS[name];
  if (isNested.getStore() || !changes(args)) return { args };

  const path = findPath(args[target]);
  const file = path && nameInSandbox(root, path);
  if (!file || !isWatched(file)) return { args };

  count += 1;
  isNested.run(true, () => writeSync(logDescriptor, `${JSON.stringify({ name, file })}\n`));

  return count === fault?.at ? planFault(name, args, path) : { args };
}
