// The `search` and `install` commands.

import { describeTarget, describeTargetDetails } from "../../config/describe.ts";
import type { PastedServer, SnippetAlternative } from "../../config/incoming.ts";
import {
  describePublisher,
  isFresh,
  isRegistryName,
  type Listing,
  listInstallCautions,
  listRegistryTerms,
  NOT_VETTED,
  selectShownListings,
} from "../../config/registry-listing.ts";
import type { Server } from "../../config/server.ts";
import type { NewServer } from "../../features/add/add-servers.ts";
import type { ServerDetails } from "../../features/add/flow.ts";
import { listBlanks } from "../../features/add/paste/placeholders.ts";
import { getUserRegistry } from "../../features/add/registry/user-registry.ts";
import type { Manager } from "../../runtime/manager.ts";
import type { JsonObject } from "../../shared/json.ts";
import { describeProblem, Failure, UsageFailure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { plural } from "../../shared/text.ts";
import { runAddFlow } from "./add.ts";
import { collectValues } from "./answers.ts";
import { canPrompt, confirm, print, printJson, warn } from "./output.ts";
import type { SaveFlags } from "./save.ts";

const MOST_SHOWN = 20;
const SLOW_MS = 3000;

async function warnIfSlow<T>(address: string, request: Promise<T>): Promise<T> {
  const timer = setTimeout(() => warn(`Waiting for ${new URL(address).host}…`), SLOW_MS);

  return request.finally(() => clearTimeout(timer));
}

function formatListing(listing: Listing): string {
  const { name, version, description, kinds } = listing;
  const facts = [kinds.join(", ") || "nothing to run", `owned by ${describePublisher(name)}`];
  const heading = `${name} ${version}  (${facts.join("; ")})`;

  return [heading, description, ...listInstallCautions(listing)].filter(Boolean).join("\n    ");
}

function listingToJson({ file, at, ...listing }: Listing): JsonObject {
  return {
    ...listing,
    owner: describePublisher(listing.name),
    listedAt: new Date(at).toISOString(),
  };
}

function printMatches(matches: Listing[], isPartial: boolean): void {
  print(matches.slice(0, MOST_SHOWN).map(formatListing).join("\n"));

  const notShown = matches.length - MOST_SHOWN;
  if (isPartial || notShown > 0)
    warn(`There are ${isPartial ? "many" : notShown} more. Add a word, or use --json.`);

  warn(`${NOT_VETTED}\nAdd one with: mcp-manager install NAME`);
}

export async function search(
  manager: Manager,
  words: string[],
  { json }: { json?: boolean },
): Promise<void> {
  const query = words.join(" ");
  const terms = listRegistryTerms(query);
  if (terms.length === 0)
    throw new UsageFailure(
      "There is no word to search for",
      "Give 3 letters or more of a server's name.",
    );

  const registry = getUserRegistry(manager);
  const results = await warnIfSlow(registry.address, registry.search(query, manager.closing));
  const matches = selectShownListings(results, query);
  const { problem, isPartial = false } = results;

  if (problem && matches.length === 0) throw new Failure(problem.summary, problem.next, problem);
  if (problem) warn(`${describeProblem(problem)} These results are from an earlier search.`);

  if (json) {
    const servers = matches.map(listingToJson);

    return printJson({ registry: registry.address, isPartial, problem, servers });
  }

  if (matches.length === 0)
    return warn(`No name in the registry has "${terms.join('" or "')}". It matches names only.`);

  printMatches(matches, isPartial);
}

interface InstallFlags extends SaveFlags {
  local?: boolean;
  yes?: boolean;
  name?: string;
  pick?: string;
  set?: string[];
  replace?: boolean;
}

async function fetchListing(manager: Manager, name: string, flags: InstallFlags): Promise<Listing> {
  const registry = getUserRegistry(manager);
  const request = registry.fetchLatest(name, manager.closing);
  const { listing, problem } = await warnIfSlow(registry.address, request);
  if (!problem) return listing;

  // The entry may have been deleted as malware since, and with --yes nobody reads the warning.
  if (flags.yes && !isFresh(listing)) throw new Failure(problem.summary, problem.next, problem);

  warn(`${describeProblem(problem)} The registry's earlier answer is used instead.`);

  return listing;
}

function pickWayToRun(alternatives: SnippetAlternative[], pick: string = "1"): SnippetAlternative {
  const picked = alternatives[Number(pick) - 1];
  if (!picked)
    throw new UsageFailure(
      `The server can be run in ${plural(alternatives.length, "way")}`,
      "Give --pick one of those numbers.",
    );

  for (const [index, servers] of alternatives.entries()) {
    const targets = servers.map(({ entry }) => describeTarget({ raw: entry }));
    if (servers !== picked) warn(`With --pick ${index + 1}: ${targets.join("; ")}`);
  }

  return picked;
}

function refuseTakenName(name: string | undefined): never {
  throw new Failure(
    `There is a server "${name}" already`,
    "Choose another --name, or use --replace.",
  );
}

async function askDetails(
  { store }: Manager,
  servers: PastedServer[],
  flags: InstallFlags,
): Promise<ServerDetails> {
  const getName = (server: PastedServer): string => flags.name ?? server.name;

  warn(servers.flatMap(({ notes, warnings = [] }) => [...notes, ...warnings]).join("\n"));

  // The flow would notice this too, but only after the user has typed every value.
  const taken = servers.map(getName).find((name) => store.getState().servers.has(name));
  if (taken && !flags.replace) refuseTakenName(taken);

  return {
    destination: flags.local ? "project" : "user",
    replace: flags.replace,
    getName,
    getValue: await collectValues(servers.flatMap(listBlanks), flags),
  };
}

function printLaunch(heading: string, server: Server | { raw: JsonObject }): void {
  warn([heading, describeTarget(server), ...describeTargetDetails(server)].join("\n  "));
}

async function confirmInstall(
  servers: NewServer[],
  existing: Server[],
  { yes, dryRun }: InstallFlags,
): Promise<true> {
  for (const { name, entry } of servers)
    printLaunch(`${name} will ${entry.url ? "connect to" : "run"}:`, { raw: entry });
  for (const server of existing) printLaunch("In place of:", server);

  if (yes || dryRun) return true;
  if (!canPrompt()) throw new Failure("Nothing was installed", "Add --yes to install it.");
  if (await confirm("Install it?")) return true;

  throw new Failure("Nothing was installed", "Run the command again to start over.");
}

export async function install(manager: Manager, name: string, flags: InstallFlags): Promise<void> {
  // Anyone can publish a server named "notes", so we never guess the owner.
  if (!isRegistryName(name))
    throw new UsageFailure(
      "That is not a full name in the registry, such as com.example/notes",
      `Find it with \`mcp-manager search ${quoteShellWord(name)}\`.`,
    );

  const listing = await fetchListing(manager, name, flags);

  await runAddFlow(
    manager,
    { kind: "registry", listing },
    {
      "pick-alternative": ({ alternatives }) => pickWayToRun(alternatives, flags.pick),
      "fill-in": ({ servers }) => askDetails(manager, servers, flags),
      "name-taken": ({ existing }) => refuseTakenName(existing[0]?.name),
      confirm: ({ servers, existing }) => confirmInstall(servers, existing, flags),
    },
    flags,
  );
}
