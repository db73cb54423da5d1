// Runs a command with one fault, and lists the faults that a command can meet.
import { join } from "node:path";
import { CLI } from "../support/sandbox.ts";
import { OPERATIONS } from "./operations.js";

const PRELOAD = new URL("preload.js", import.meta.url).href;

/**
 * `fault` is `{ kind, at }`, where `at` counts the operations from 1.
 * With no fault, the run only records its operations.
 */
export async function runWithFault(box, args, { input, fault }) {
  const log = join(box.root, "operations.log");
  const env = { FAULT_PLAN: JSON.stringify({ root: box.root, log, fault }) };

  const result = await box.run(process.execPath, ["--import", PRELOAD, ...args], { input, env });

  return { ...result, operations: box.lines(log).map((line) => JSON.parse(line)) };
}

export function runScenario(box, { words, input }, fault = undefined) {
  return runWithFault(box, [CLI, ...words], { input, fault });
}

export function listFaults(operations, { withInterrupts }) {
  return operations.flatMap(({ name }, index) => {
    const kinds = ["fail", "kill"];

    if (OPERATIONS[name].halve) kinds.push("short", "short-kill");
    if (withInterrupts) kinds.push("interrupt");

    return kinds.map((kind) => ({ kind, at: index + 1 }));
  });
}
