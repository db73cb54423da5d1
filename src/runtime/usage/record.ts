// The usage record: a file for each day, to which every process appends lines of counts. That needs no lock, so no call
// waits for another process, and a damaged line loses only itself.
import { appendFile, mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { writeOwnText } from "../../shared/files/write.ts";
import { arrayOr, isObject, objectOr, parseJson } from "../../shared/json.ts";
import { DAY_MS, MB } from "../../shared/limits.ts";
import { addTally, createEmptyTally, KEPT_DAYS, type ServerUsage, type Tally } from "./tallies.ts";

const VERSION = 1;
/** A `Date` can't hold much more. */
const MAX_TIME_MS = 8e15;
const MAX_BYTES_PER_DAY = 32 * MB;

interface ServerCounts {
  tools: Map<string, Tally>;
  /** The tools that a model was given directly. */
  direct: Set<string>;
}

/** The calls to each server's tools, by the server's record key. */
export class UsageCounts {
  readonly servers = new Map<string, ServerCounts>();

  #getOrCreate(server: string): ServerCounts {
    const counts = this.servers.get(server) ?? { tools: new Map(), direct: new Set() };
    this.servers.set(server, counts);

    return counts;
  }

  add(server: string, tool: string, tally: Tally): void {
    const { tools } = this.#getOrCreate(server);
    tools.set(tool, addTally(tools.get(tool) ?? createEmptyTally(), tally));
  }

  addDirectTools(server: string, tools: string[]): void {
    for (const tool of tools) this.#getOrCreate(server).direct.add(tool);
  }

  /** Each line starts with a line end, in case the last writer stopped in the middle of a line. */
  toLines(): string {
    const lines = [...this.servers].map(([server, { tools, direct }]) =>
      JSON.stringify({ version: VERSION, server, tools: [...tools], direct: [...direct] }),
    );

    return lines.map((line) => `\n${line}`).join("");
  }
}

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;

const isHistogram = (value: unknown): boolean =>
  isObject(value) &&
  Object.entries(value).every(([step, count]) => /^\d+$/.test(step) && isCount(count));

function isTally(value: unknown): value is Tally {
  const { calls, errors, lastUsed, ms, bytes } = objectOr(value);

  return (
    [calls, errors, lastUsed].every(isCount) &&
    Number(lastUsed) < MAX_TIME_MS &&
    [ms, bytes].every(isHistogram)
  );
}

interface DayFile {
  counts: UsageCounts;
  lineCount: number;
  /** Whether another release of mcp-manager wrote lines in a format that we can't read. */
  hasOtherVersions: boolean;
}

function parseDay(text: string): DayFile {
  const lines = text.split("\n").filter(Boolean);
  const counts = new UsageCounts();
  let hasOtherVersions = false;

  for (const line of lines) {
    const { version = VERSION, server, tools, direct } = objectOr(parseJson(line));

    if (version !== VERSION) hasOtherVersions = true;
    if (version !== VERSION || typeof server !== "string") continue;

    counts.addDirectTools(server, arrayOr(direct).map(String));
    for (const [tool, tally] of arrayOr(tools).map(arrayOr))
      if (isTally(tally)) counts.add(server, String(tool), tally);
  }

  return { counts, lineCount: lines.length, hasOtherVersions };
}

const getUsageFolder = ({ dataDir }: Places): string => join(dataDir, "usage");
/** Days are numbered from 1970, in UTC. */
const getToday = (): number => Math.floor(Date.now() / DAY_MS);
const getDayPath = (places: Places, day: number): string =>
  join(getUsageFolder(places), `${new Date(day * DAY_MS).toISOString().slice(0, 10)}.jsonl`);

export const getTodaysUsagePath = (places: Places): string => getDayPath(places, getToday());

/** Oldest first. It also deletes the days that are too old, and compacts past days to one line for each server. */
async function* readDays(places: Places): AsyncGenerator<[day: number, counts: UsageCounts]> {
  const names = await readdir(getUsageFolder(places)).catch(() => []);

  for (const name of names.sort()) {
    const [, date = ""] = /^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name) ?? [];
    const day = Date.parse(date) / DAY_MS;
    if (Number.isNaN(day)) continue;

    const path = join(getUsageFolder(places), name);

    if (day <= getToday() - KEPT_DAYS) {
      await rm(path, { force: true }).catch(() => {});
      continue;
    }

    const text = await readFile(path, "utf8").catch(() => "");
    const { counts, lineCount, hasOtherVersions } = parseDay(text);

    // Just after midnight, another process may still append to yesterday's file.
    const isFinished = day < getToday() - 1;
    if (isFinished && !hasOtherVersions && lineCount > counts.servers.size)
      await writeOwnText(path, counts.toLines()).catch(() => {});

    yield [day, counts];
  }
}

interface UsageSum extends ServerUsage {
  tools: Map<string, Tally>;
  directDays: Map<string, number[]>;
}

function addDay(sum: UsageSum, day: number, { tools, direct }: ServerCounts): void {
  for (const [tool, tally] of tools) {
    sum.tools.set(tool, addTally(sum.tools.get(tool) ?? createEmptyTally(), tally));
    addTally(sum.total, tally);
  }

  for (const tool of direct)
    sum.directDays.set(tool, [...(sum.directDays.get(tool) ?? []), day * DAY_MS]);
}

export async function readUsage(places: Places): Promise<Map<string, ServerUsage>> {
  const usage = new Map<string, UsageSum>();

  for await (const [day, { servers }] of readDays(places)) {
    for (const [key, counts] of servers) {
      const sum = usage.get(key) ?? {
        total: createEmptyTally(),
        tools: new Map(),
        directDays: new Map(),
      };

      addDay(sum, day, counts);
      usage.set(key, sum);
    }
  }

  return usage;
}

export async function appendUsage(places: Places, counts: UsageCounts): Promise<void> {
  const path = getTodaysUsagePath(places);
  const file = await stat(path).catch(() => undefined);
  if (file && (!file.isFile() || file.size > MAX_BYTES_PER_DAY)) return;

  if (!file) await mkdir(getUsageFolder(places), { recursive: true, mode: 0o700 });
  await appendFile(path, counts.toLines(), { mode: 0o600 });

  // The day's first writer deletes and compacts old days, so the record stays small even if nobody reads it.
  if (!file) await Array.fromAsync(readDays(places));
}

export const clearUsage = (places: Places): Promise<void> =>
  rm(getUsageFolder(places), { recursive: true, force: true });
