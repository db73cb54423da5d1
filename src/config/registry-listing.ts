// A registry's entries, and their order for a query. The registry itself matches names only, and doesn't rank.

import { literalSecrets } from "../secrets/mask.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { day, printable, shorten, wordsOfName } from "../shared/text.ts";

/** One version of one entry. All but `file` is safe to show. */
export interface Listing {
  name: string;
  version: string;
  description: string;
  status: "active" | "deprecated" | "deleted";
  statusMessage?: string | undefined;
  repository?: string | undefined;
  /** Such as `npm` and `remote`. */
  kinds: string[];
  /** When the registry said this. */
  at: number;
  /** The registry's answer: `{server, _meta}`. */
  file: JsonObject;
}

export interface Results {
  listings: Listing[];
  /** The registry has more matches than were read. */
  isPartial?: boolean;
  /** Why the listings are only those from earlier searches. */
  problem?: Problem | undefined;
}

/** The registry asks not to be read more often. */
const FRESH_MS = 60 * 60 * 1000;
const SHORTEST_TERM = 3;
const MOST_TERMS = 3;
const GENERIC = /^(?:mcp|servers?|for|the|and|with)$/;

export const isFresh = ({ at }: { at: number }): boolean => Math.abs(Date.now() - at) < FRESH_MS;

export const isRegistryName = (text: string): boolean =>
  text.length <= 200 && /^[a-z\d][a-z\d.-]*\/[\w.-]+$/i.test(text) && !/\/\.+$/.test(text);

const oneLine = (value: unknown, length: number): string =>
  shorten(
    printable((stringOr(value) ?? "").slice(0, 4 * length))
      .replace(/\s+/g, " ")
      .trim(),
    length,
  );

/** Undefined when it is no entry. */
export function listingOf(answer: unknown, at: number): Listing | undefined {
  const { server, _meta } = objectOr(answer);
  const { name, version, description, repository, packages, remotes } = objectOr(server);
  if (typeof name !== "string" || !isRegistryName(name)) return undefined;
  if (!version || version !== oneLine(version, 255)) return undefined;
  const { status, statusMessage } = objectOr(
    objectOr(_meta)["io.modelcontextprotocol.registry/official"],
  );
  const kinds = [
    ...arrayOr(packages).map((item) => oneLine(objectOr(item).registryType, 12)),
    ...arrayOr(remotes).map(() => "remote"),
  ];
  return {
    name,
    version: String(version),
    description: oneLine(description, 300),
    status: status === "deleted" || status === "deprecated" ? status : "active",
    statusMessage: oneLine(statusMessage, 300) || undefined,
    repository: oneLine(objectOr(repository).url, 200) || undefined,
    kinds: [...new Set(kinds.filter(Boolean))],
    at,
    file: { server, _meta },
  };
}

/** The official registry has checked that the publisher holds this account or domain. */
export function publisherOf(name: string): string {
  const [space = ""] = name.toLowerCase().split("/");
  const account = /^io\.github\.([^.]+)$/.exec(space)?.[1];
  return account ? `the GitHub account ${account}` : space.split(".").toReversed().join(".");
}

export const NOT_VETTED = "Nobody has vetted the code. The registry checks only who owns a name.";

/** What the user should weigh before installing it. */
export function cautionsOf(listing: Listing): string[] {
  const { status, statusMessage, at } = listing;
  return [
    ...(status === "active" ? [] : [`It is ${status}${statusMessage ? `: ${statusMessage}` : ""}`]),
    ...(isFresh(listing) ? [] : [`As listed on ${day(at)}. It may have been deleted since`]),
  ];
}

function wordsIn(query: string): string[] {
  const typed = query.slice(0, 200).split(/\s+/);
  // A key that was pasted into the wrong place goes nowhere.
  const harmless = typed.filter((word) => literalSecrets(word, ["named", "shape"]).length === 0);
  const words = [
    ...new Set(harmless.flatMap((word) => word.toLowerCase().match(/[\w./-]+/g) ?? [])),
  ];
  const telling = words.filter((word) => !GENERIC.test(word));
  return telling.length > 0 ? telling : words;
}

/** The parts of a name to ask the registry for. */
export const termsOf = (query: string): string[] =>
  wordsIn(query)
    .filter((word) => word.length >= SHORTEST_TERM)
    .slice(0, MOST_TERMS);

/** Zero when the name lacks the word. Most names begin with `io.github.`, which says nothing. */
function nameScore(word: string, fullName: string): number {
  const name = fullName.toLowerCase();
  if (/[./]/.test(word)) return name === word ? 100 : Number(name.includes(word));
  const [owner = "", own = ""] = name.replace(/^io\.github\./, "").split("/");
  const parts = own.split(/[-_.]/).filter((part) => !GENERIC.test(part));
  const isOwner = owner.split(".").at(-1) === word;
  const fits = [parts.join("-") === word, parts.includes(word), own.startsWith(word)];
  const inOwn = own.includes(word) ? 2 + fits.filter(Boolean).length : 0;
  return inOwn + (isOwner ? 6 : Number(owner.includes(word) && !inOwn));
}

/** Those with one of the terms in their name, best first. Deleted ones are left out. */
export function rank(listings: Listing[], query: string): Listing[] {
  const [words, terms] = [wordsIn(query), termsOf(query)];
  const scored = listings.flatMap((listing) => {
    const { name, status, description, kinds } = listing;
    if (status === "deleted" || !terms.some((term) => nameScore(term, name) > 0)) return [];
    const described = wordsOfName(description);
    const scores = words.map(
      (word) => nameScore(word, name) + (described.some((each) => each.startsWith(word)) ? 0.5 : 0),
    );
    const order = [
      scores.filter(Boolean).length,
      Number(status === "active" && kinds.length > 0),
      scores.reduce((sum, score) => sum + score),
    ];
    return { listing, order };
  });
  const compare = (a: number[], b: number[]): number =>
    a.map((value, at) => (b[at] ?? 0) - value).find(Boolean) ?? 0;
  return scored
    .sort((a, b) => compare(a.order, b.order) || (a.listing.name < b.listing.name ? -1 : 1))
    .map(({ listing }) => listing);
}

/** What to show of a search. Old listings stand in only while the registry has not answered. */
export const matchesIn = (
  { listings, problem }: Results,
  query: string,
  isAsking = false,
): Listing[] => rank(problem || isAsking ? listings : listings.filter(isFresh), query);
