import type { Definition } from "../../config/server.ts";
import type { JsonObject } from "../../shared/json.ts";
import { formatBytes, formatCount, formatDuration, plural } from "../../shared/text.ts";

export const KEPT_DAYS = 90;

/** How many values fell in each step of a logarithmic scale. Two histograms can be added, which two medians can't. */
export type Histogram = Record<string, number>;

export interface Tally {
  calls: number;
  errors: number;
  lastUsed: number;
  /** Absent if only the user, a shell or an app has called the tool. */
  lastUsedByModel?: number | undefined;
  ms: Histogram;
  bytes: Histogram;
}

export interface ServerUsage {
  total: Tally;
  tools: ReadonlyMap<string, Tally>;
  /** For each tool that has been direct, the days on which a model was given it directly, oldest first. */
  directDays: ReadonlyMap<string, number[]>;
}

/** The last time that a server failed, in any host. Its text is masked. */
export interface PastFailure {
  at: number;
  host: string;
  pid: number;
  cwd: string;
  summary: string;
  cause?: string | undefined;
  next: string;
  stderr: string[];
  /** A fingerprint of the command or address that its entry had at the time. */
  target: string;
}

export type Outcome = "running" | "ok" | "error" | "failed" | "refused" | "cancelled";

/** One of this session's calls. It is never saved. */
export interface CallRow {
  id: number;
  at: number;
  caller: string;
  isByModel: boolean;
  server: string;
  tool: string;
  /** Undefined when they are too large to keep. */
  args: JsonObject | undefined;
  /** Its tool's schema, which says which arguments are passwords. */
  schema: JsonObject | undefined;
  outcome: Outcome;
  /** Only while it runs as a task. */
  task?: { status: string; cancel(): void } | undefined;
  /** The time from sending it to its end. Undefined if it was never sent. */
  ms?: number | undefined;
  bytes?: number | undefined;
  /** The start of its result, or why there is none. */
  text?: string | undefined;
}

/**
 * The key of a server in the usage record. Two projects' servers of the same name have different keys.
 * A server keeps its key when it moves between one project's files.
 */
export const getUsageKey = ({ name, origin }: Pick<Definition, "name" | "origin">): string =>
  origin.source.project ? `${name}\n${origin.source.project}` : name;

const STEPS_PER_DOUBLING = 4;

export const toHistogramStep = (value: number): number =>
  Math.round(Math.log2(1 + value) * STEPS_PER_DOUBLING);

/** The median, to within a tenth. Undefined when there are no values. */
export function estimateMedian(histogram: Histogram): number | undefined {
  const steps = Object.entries(histogram).sort(([a], [b]) => Number(a) - Number(b));
  let remaining = steps.reduce((sum, [, count]) => sum + count, 0) / 2;

  for (const [step, count] of steps) {
    remaining -= count;
    if (remaining <= 0) return Math.round(2 ** (Number(step) / STEPS_PER_DOUBLING) - 1);
  }

  return undefined;
}

export const createEmptyTally = (): Tally => ({
  calls: 0,
  errors: 0,
  lastUsed: 0,
  ms: {},
  bytes: {},
});

/** Adds `added` to `tally`, in place. */
export function addTally(tally: Tally, added: Tally): Tally {
  tally.calls += added.calls;
  tally.errors += added.errors;
  tally.lastUsed = Math.max(tally.lastUsed, added.lastUsed);
  if (added.lastUsedByModel)
    tally.lastUsedByModel = Math.max(tally.lastUsedByModel ?? 0, added.lastUsedByModel);

  for (const kind of ["ms", "bytes"] as const)
    for (const [step, count] of Object.entries(added[kind]))
      tally[kind][step] = (tally[kind][step] ?? 0) + count;

  return tally;
}

export function formatTimeAgo(at: number, now: number = Date.now()): string {
  const minutes = Math.max(0, Math.floor((now - at) / 60_000));
  const hours = Math.floor(minutes / 60);

  if (minutes === 0) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  if (hours < 24) return `${hours} h ago`;

  return `${plural(Math.floor(hours / 24), "day")} ago`;
}

interface Measure {
  title: string;
  measureTally(tally: Tally): number | undefined;
  formatValue(value: number): string;
}

/** What the lists can be sorted by, largest first. */
export const MEASURES = {
  calls: { title: "CALLS", measureTally: ({ calls }) => calls, formatValue: formatCount },
  errors: { title: "ERRORS", measureTally: ({ errors }) => errors, formatValue: formatCount },
  "last use": {
    title: "LAST USED",
    measureTally: ({ lastUsed }) => lastUsed || undefined,
    formatValue: (at) => formatTimeAgo(at),
  },
  duration: {
    title: "TAKES",
    measureTally: ({ ms }) => estimateMedian(ms),
    formatValue: formatDuration,
  },
  "result size": {
    title: "RETURNS",
    measureTally: ({ bytes }) => estimateMedian(bytes),
    formatValue: formatBytes,
  },
} satisfies Record<string, Measure>;

export type MeasureName = keyof typeof MEASURES;

export function describeTally(tally: Tally | undefined): string {
  if (!tally?.calls) return "no calls on record";

  const counts = [plural(tally.calls, "call")];
  if (tally.errors > 0) counts.push(plural(tally.errors, "error"));

  const ms = estimateMedian(tally.ms);
  const bytes = estimateMedian(tally.bytes);
  const medians: string[] = [];
  if (ms !== undefined) medians.push(formatDuration(ms));
  if (bytes !== undefined) medians.push(formatBytes(bytes));

  const parts = [counts.join(", "), formatTimeAgo(tally.lastUsed)];
  if (medians.length > 0) parts.push(`typically ${medians.join(" and ")}`);

  return parts.join(" · ");
}
