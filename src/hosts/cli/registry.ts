// `search` and `install`.

import { describeSurroundings, describeTarget, shellWord } from "../../config/describe.ts";
import type { Pasted } from "../../config/incoming.ts";
import {
  cautionsOf,
  isFresh,
  isRegistryName,
  type Listing,
  matchesIn,
  NOT_VETTED,
  publisherOf,
  termsOf,
} from "../../config/registry-listing.ts";
import { readyFor, reviewEntry } from "../../features/add/add-servers.ts";
import { fillBlanks } from "../../features/add/paste/answers.ts";
import { blanksOf } from "../../features/add/paste/placeholders.ts";
import { installations, registryOf } from "../../features/add/registry/finder.ts";
import type { Manager } from "../../runtime/manager.ts";
import { describeProblem, Failure, UsageFailure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { answersFor } from "./answers.ts";
import { type EditFlags, saveNew } from "./change.ts";
import { canPrompt, confirm, print, printJson, warn } from "./output.ts";

const MOST_SHOWN = 20;
const SLOW_MS = 3000;

/** Says so when the registry keeps the user waiting. */
async function patiently<T>(address: string, work: Promise<T>): Promise<T> {
  const timer = setTimeout(() => warn(`Waiting for ${new URL(address).host}…`), SLOW_MS);
  return work.finally(() => clearTimeout(timer));
}

function textOf(listing: Listing): string {
  const { name, version, description, kinds } = listing;
  const facts = [kinds.join(", ") || "nothing to run", `owned by ${publisherOf(name)}`];
  return [`${name} ${version}  (${facts.join("; ")})`, description, ...cautionsOf(listing)]
    .filter(Boolean)
    .join("\n    ");
}

export async function search(
  manager: Manager,
  words: string[],
  { json }: { json?: boolean },
): Promise<void> {
  const query = words.join(" ");
  if (termsOf(query).length === 0)
    throw new UsageFailure(
      "There is no word to search for",
      "Give 3 letters or more of a server's name.",
    );
  const registry = registryOf(manager);
  const found = await patiently(registry.address, registry.search(query, manager.closing));
  const matches = matchesIn(found, query);
  const { problem, isPartial = false } = found;
  if (problem && matches.length === 0) throw new Failure(problem.summary, problem.next, problem);
  if (problem) warn(`${describeProblem(problem)} These are from what it answered before.`);
  if (json) {
    const servers = matches.map(({ file, at, ...listing }) => ({
      ...listing,
      owner: publisherOf(listing.name),
      listedAt: new Date(at).toISOString(),
    }));
    return printJson({ registry: registry.address, isPartial, problem, servers });
  }
  if (matches.length === 0)
    return warn(
      `No name in the registry has "${termsOf(query).join('" or "')}". It matches names only.`,
    );
  print(matches.slice(0, MOST_SHOWN).map(textOf).join("\n"));
  const rest = matches.length - MOST_SHOWN;
  if (rest > 0 || isPartial)
    warn(`There are ${rest > 0 && !isPartial ? rest : "many"} more. Add a word, or use --json.`);
  warn(`${NOT_VETTED}\nAdd one with: mcp-manager install NAME`);
}

interface InstallFlags extends EditFlags {
  yes?: boolean;
  name?: string;
  pick?: string;
  set?: string[];
  replace?: boolean;
}

function pickFrom(ways: Pasted[], pick: string = "1"): Pasted {
  const picked = ways[Number(pick) - 1];
  if (!picked)
    throw new UsageFailure(
      `It can be run in ${plural(ways.length, "way")}`,
      "Give --pick one of those numbers.",
    );
  for (const [at, way] of ways.entries())
    if (way !== picked) warn(`With --pick ${at + 1}: ${describeTarget({ raw: way.entry })}`);
  return picked;
}

export async function install(manager: Manager, name: string, flags: InstallFlags): Promise<void> {
  // A short name could be anyone's, so it is never completed.
  if (!isRegistryName(name))
    throw new UsageFailure(
      "That is not a full name in the registry, such as com.example/notes",
      `Find it with \`mcp-manager search ${shellWord(name)}\`.`,
    );
  const { yes, dryRun, local, replace = false } = flags;
  const registry = registryOf(manager);
  const { listing, problem } = await patiently(
    registry.address,
    registry.latest(name, manager.closing),
  );
  if (problem && yes && !isFresh(listing))
    throw new Failure(problem.summary, problem.next, problem);
  if (problem) warn(`${describeProblem(problem)} This is what it answered before.`);
  const way = pickFrom(installations(listing, registry.address, manager.places), flags.pick);
  warn([...way.notes, ...(way.warnings ?? [])].join("\n"));
  const as = flags.name ?? way.name;
  if (!replace && manager.store.getState().servers.has(as))
    throw new Failure(
      `There is a server "${as}" already`,
      "Choose another --name, or use --replace.",
    );

  const server = { name: as, ...fillBlanks(way, await answersFor(blanksOf(way), flags)) };
  const to = local ? manager.targets.project : manager.targets.user;
  const ready = { name: as, ...readyFor(to, manager.targets, server) };
  reviewEntry(ready, to);
  const shown = { raw: ready.entry };
  warn(
    [
      `${as} will ${ready.entry.url ? "connect to" : "run"}:`,
      describeTarget(shown),
      ...describeSurroundings(shown),
    ].join("\n  "),
  );
  const replaced = manager.store.getState().servers.get(as);
  if (replaced)
    warn(
      ["In place of:", describeTarget(replaced), ...describeSurroundings(replaced)].join("\n  "),
    );
  if (!yes && !dryRun && !(canPrompt() && (await confirm("Install it?"))))
    throw new Failure(
      "Nothing was installed",
      canPrompt() ? "Run it again to go on." : "Add --yes to install it.",
    );
  await saveNew(manager, [server], { local, dryRun, replace });
}
