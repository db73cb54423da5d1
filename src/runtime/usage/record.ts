// The usage record: a file for each day, to which every process appends lines of counts. That needs no lock, so no call
// waits for another process, and a damaged line loses only itself.
import { appendFile, mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { writeOwnText } from "../../shared/files/write.ts";
import { arrayOr, isObject, objectOr, parseJson } from "../../shared/json.ts";
import { DAY_MS, MB } from "../../shared/limits.ts";
import { addTo, KEPT_DAYS, noCalls, type ServerUsage, type Tally } from "./tallies.ts";

const VERSION = 1;
const MOST_BYTES_A_DAY = 32 * MB;

/** Counts, by the key of each server. */
export class Counts {
  readonly servers = new Map<string, { tools: Map<string, Tally>; direct: Set<string> }>();

  #of(server: string): { tools: Map<string, Tally>; direct: Set<string> } {
    const counts = this.servers.get(server) ?? { tools: new Map(), direct: new Set() };
    this.servers.set(server, counts);
    return counts;
  }

  add(server: string, tool: string, tally: Tally): void {
    const { tools } = this.#of(server);
    tools.set(tool, addTo(tools.get(tool) ?? noCalls(), tally));
  }

  noteDirect(server: string, tools: string[]): void {
    for (const tool of tools) this.#of(server).direct.add(tool);
  }

  /** It starts with a line end, in case the last writer was cut short. */
  toLines(): string {
    const lines = [...this.servers].map(([server, { tools, direct }]) =>
      JSON.stringify({ version: VERSION, server, tools: [...tools], direct: [...direct] }),
    );
    return lines.map((line) => `\n${line}`).join("");
  }
}

const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;
const isSpread = (value: unknown): boolean =>
  isObject(value) &&
  Object.entries(value).every(([step, count]) => /^\d+$/.test(step) && isCount(count));

function isTally(value: unknown): value is Tally {
  const { calls, errors, lastUsed, ms, bytes } = objectOr(value);
  return (
    [calls, errors, lastUsed].every(isCount) &&
    Number(lastUsed) < 8e15 &&
    [ms, bytes].every(isSpread)
  );
}

function parseDay(text: string): { counts: Counts; lines: number; isAllOurs: boolean } {
  const day = { counts: new Counts(), lines: 0, isAllOurs: true };
  for (const line of text.split("\n").filter(Boolean)) {
    const { version = VERSION, server, tools, direct } = objectOr(parseJson(line));
    day.lines++;
    day.isAllOurs &&= version === VERSION;
    if (version !== VERSION || typeof server !== "string") continue;
    day.counts.noteDirect(server, arrayOr(direct).map(String));
    for (const [tool, tally] of arrayOr(tools).map(arrayOr))
      if (isTally(tally)) day.counts.add(server, String(tool), tally);
  }
  return day;
}

const folderOf = ({ dataDir }: Places): string => join(dataDir, "usage");
const today = (): number => Math.floor(Date.now() / DAY_MS);
const pathOf = (places: Places, day: number): string =>
  join(folderOf(places), `${new Date(day * DAY_MS).toISOString().slice(0, 10)}.jsonl`);

export const todaysPath = (places: Places): string => pathOf(places, today());

/** Oldest first. It deletes the days that are too old, and sums up those to which nobody writes any more. */
async function* readDays(places: Places): AsyncGenerator<[day: number, counts: Counts]> {
  for (const name of (await readdir(folderOf(places)).catch(() => [])).sort()) {
    const day = Date.parse(/^(\d{4}-\d\d-\d\d)\.jsonl$/.exec(name)?.[1] ?? "") / DAY_MS;
    const path = join(folderOf(places), name);
    if (day <= today() - KEPT_DAYS) await rm(path, { force: true }).catch(() => {});
    if (!(day > today() - KEPT_DAYS)) continue;
    const { counts, lines, isAllOurs } = parseDay(await readFile(path, "utf8").catch(() => ""));
    if (day < today() - 1 && isAllOurs && lines > counts.servers.size)
      await writeOwnText(path, counts.toLines()).catch(() => {});
    yield [day, counts];
  }
}

export async function readUsage(places: Places): Promise<Map<string, ServerUsage>> {
  const usage = new Map<
    string,
    { total: Tally; tools: Map<string, Tally>; directOn: Map<string, number[]> }
  >();
  for await (const [day, { servers }] of readDays(places)) {
    for (const [key, { tools, direct }] of servers) {
      const sum = usage.get(key) ?? { total: noCalls(), tools: new Map(), directOn: new Map() };
      usage.set(key, sum);
      for (const [tool, tally] of tools) {
        sum.tools.set(tool, addTo(sum.tools.get(tool) ?? noCalls(), tally));
        addTo(sum.total, tally);
      }
      for (const tool of direct)
        sum.directOn.set(tool, [...(sum.directOn.get(tool) ?? []), day * DAY_MS]);
    }
  }
  return usage;
}

export async function appendUsage(places: Places, counts: Counts): Promise<void> {
  const path = todaysPath(places);
  const file = await stat(path).catch(() => undefined);
  if (file && (!file.isFile() || file.size > MOST_BYTES_A_DAY)) return;
  if (!file) await mkdir(folderOf(places), { recursive: true, mode: 0o700 });
  await appendFile(path, counts.toLines(), { mode: 0o600 });
  // The first writer of each day tidies up, so the record stays small though nobody ever looks at it.
  if (!file) await Array.fromAsync(readDays(places));
}

export const clearUsage = (places: Places): Promise<void> =>
  rm(folderOf(places), { recursive: true, force: true });
