import { execFileSync } from "node:child_process";

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);

  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

export type Sample = Record<string, number>;

/** Runs the variants in turn, many times, so that a change in the machine's load affects all alike. The first round only warms up. */
export async function interleave<K extends string>(
  rounds: number,
  variants: Record<K, () => Promise<Sample>>,
): Promise<Record<K, Sample>> {
  const entries = Object.entries(variants) as [K, () => Promise<Sample>][];
  const samples = new Map(entries.map(([name]) => [name, [] as Sample[]]));

  for (let round = 0; round <= rounds; round++) {
    // A run is slower after a heavy one, so every other round goes backwards.
    for (const [name, run] of round % 2 ? entries.toReversed() : entries)
      samples.get(name)?.push(await run());
  }

  const medians = (all: Sample[]): Sample =>
    Object.fromEntries(
      Object.keys(all[0] ?? {}).map((key) => [
        key,
        median(all.slice(1).map((sample) => sample[key] ?? 0)),
      ]),
    );

  return Object.fromEntries([...samples].map(([name, all]) => [name, medians(all)])) as Record<
    K,
    Sample
  >;
}

export async function measureTime(work: () => Promise<unknown>): Promise<Sample> {
  const start = performance.now();
  await work();

  return { ms: performance.now() - start };
}

/** A process and its descendants, with the resident megabytes of each. */
export function listProcessTree(root: number): { pid: number; megabytes: number }[] {
  const table = execFileSync("ps", ["-A", "-o", "pid=,ppid=,rss=,comm="], { encoding: "utf8" })
    .trim()
    .split("\n");
  const rows = table
    .filter((row) => !row.endsWith(" ps"))
    .map((row) => row.trim().split(/\s+/).map(Number));

  const listDescendants = (pid: number): number[][] =>
    rows.filter((row) => row[1] === pid).flatMap((row) => [row, ...listDescendants(row[0] ?? 0)]);

  return [...rows.filter((row) => row[0] === root), ...listDescendants(root)].map(
    ([pid = 0, , kilobytes = 0]) => ({
      pid,
      megabytes: kilobytes / 1024,
    }),
  );
}

/**
 * Code that gives its own process's peak memory in kilobytes, on Linux. `resourceUsage().maxRSS` would
 * never be less than the benchmark's own memory, which a child has until it starts its program.
 */
export const READ_PEAK_KILOBYTES = String.raw`/VmHWM:\s*(\d+)/.exec(process.getBuiltinModule("fs").readFileSync("/proc/self/status", "utf8"))[1]`;

export const missedTargets: string[] = [];

/** Prints a row of the results table. A missed target makes the run fail. */
export function report(
  measure: string,
  unit: string,
  ours: number,
  against: Record<string, number>,
  target?: number,
): void {
  const format = (value: number): string =>
    `${value < 100 ? value.toFixed(1) : Math.round(value)} ${unit}`;
  const ratio = ours / (Object.values(against)[0] ?? 1);
  const others = Object.entries(against).map(([name, value]) => `${name}: ${format(value)}`);
  const verdict = target === undefined ? "" : `≤ ${target}× ${ratio <= target ? "met" : "MISSED"}`;

  console.log(
    `| ${measure} | ${format(ours)} | ${others.join("; ")} | ${ratio.toFixed(ratio < 0.1 ? 3 : 2)}× | ${verdict} |`,
  );

  if (ratio > (target ?? Infinity))
    missedTargets.push(`${measure}: ${ratio.toFixed(3)}×, where the target is ${target}×`);
}
