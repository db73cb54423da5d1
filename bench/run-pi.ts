import { setTimeout as sleep } from "node:timers/promises";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { scriptedModel } from "../test/support/model.ts";
import { MODEL_FLAGS, PI } from "../test/support/pi.ts";
import type { Box } from "./load.ts";
import { listProcessTree, median, type Sample } from "./measure.ts";

export interface Run {
  steps?: unknown[];
  /** How long the model holds its first reply before memory is read, so that servers have finished starting. */
  holdMs?: number;
  expected?: string;
}

export async function runPi(
  box: Box,
  flags: string[],
  { steps = [], holdMs, expected }: Run = {},
): Promise<Sample> {
  let megabytes = 0;

  const hold = async (): Promise<string> => {
    await sleep(holdMs);
    megabytes = listProcessTree(child.pid ?? 0).reduce((sum, row) => sum + row.megabytes, 0);
    return "Finished";
  };

  using model = await scriptedModel(box, holdMs ? [hold] : [...steps]);
  const start = performance.now();
  const child = box.start(process.execPath, [
    PI,
    ...flags,
    ...MODEL_FLAGS,
    "--no-session",
    "-p",
    "Go",
  ]);
  child.stdin.end();
  child.stdout.resume();
  child.stderr.resume();
  await new Promise((done) => child.on("close", done));

  if (expected && !model.results().at(-1)?.includes(expected))
    throw new Error(`The call failed: ${model.results()}`);

  const [{ at, messages, tools }] = model.requests;
  const times: number[] = model.requests
    .slice(1)
    .map((request, before) => request.at - model.requests[before].at);

  return {
    first: at - start,
    whole: performance.now() - start,
    usualStep: median(times),
    slowestStep: Math.max(...times),
    lastStep: times.at(-1) ?? 0,
    megabytes,
    tokens: countTokens(JSON.stringify({ messages, tools })),
  };
}
