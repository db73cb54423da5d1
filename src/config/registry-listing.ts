// A registry's entries, and their order for a query. The registry itself matches names only, and doesn't rank.

import { findLiteralSecrets } from "../secrets/mask.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { formatMonthDay, shorten, splitNameIntoWords, toPrintable } from "../shared/text.ts";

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
  /** When the entry was fetched. */
  at: number;
  /** The registry's answer: `{server, _meta}`. */
  file: JsonObject;
}

export interface RegistryResults {
  listings: Listing[];
  /** The registry has more matches than were read. */
  isPartial?: boolean;
  /** Why the listings are only those from earlier searches. */
  problem?: Problem | undefined;
}

/** The registry asks not to be read more often. */
const FRESH_MS = 60 * 60 * 1000;
const MIN_TERM_LENGTH = 3;
const MAX_TERMS = 3;
const GENERIC_WORD = /^(?:mcp|servers?|for|the|and|with)$/;

export const isFresh = ({ at }: { at: number }): boolean => Math.abs(Date.now() - at) < FRESH_MS;

export const isRegistryName = (text: string): boolean =>
  text.length <= 200 && /^[a-z\d][a-z\d.-]*\/[\w.-]+$/i.test(text) && !/\/\.+$/.test(text);

function toDisplayLine(value: unknown, maxLength: number): string {
  // Cut first, so that a huge text costs no time.
  const start = (stringOr(value) ?? "").slice(0, 4 * maxLength);
  const line = toPrintable(start).replace(/\s+/g, " ").trim();

  return shorten(line, maxLength);
}

/** Reads one entry of the registry's answer. Undefined if it is not a valid entry. */
export function parseRegistryListing(answer: unknown, at: number): Listing | undefined {
  const { server, _meta } = objectOr(answer);
  const { name, version, description, repository, packages, remotes } = objectOr(server);

  if (typeof name !== "string" || !isRegistryName(name)) return undefined;
  if (!version || version !== toDisplayLine(version, 255)) return undefined;

  const { status, statusMessage } = objectOr(
    objectOr(_meta)["io.modelcontextprotocol.registry/official"],
  );
  const kinds = [
    ...arrayOr(packages).map((item) => toDisplayLine(objectOr(item).registryType, 12)),
    ...arrayOr(remotes).map(() => "remote"),
  ];

  return {
    name,
    version: String(version),
    description: toDisplayLine(description, 300),
    status: status === "deleted" || status === "deprecated" ? status : "active",
    statusMessage: toDisplayLine(statusMessage, 300) || undefined,
    repository: toDisplayLine(objectOr(repository).url, 200) || undefined,
    kinds: [...new Set(kinds.filter(Boolean))],
    at,
    file: { server, _meta },
  };
}

/** The official registry has checked that the publisher holds this account or domain. */
export function describePublisher(name: string): string {
  const [namespace = ""] = name.toLowerCase().split("/");
  const account = /^io\.github\.([^.]+)$/.exec(namespace)?.[1];

  return account ? `the GitHub account ${account}` : namespace.split(".").toReversed().join(".");
}

export const NOT_VETTED = "Nobody has vetted the code. The registry checks only who owns a name.";

/** What the user should weigh before installing it. */
export function listInstallCautions(listing: Listing): string[] {
  const { status, statusMessage, at } = listing;
  const cautions: string[] = [];

  if (status !== "active")
    cautions.push(statusMessage ? `It is ${status}: ${statusMessage}` : `It is ${status}`);
  if (!isFresh(listing))
    cautions.push(`As listed on ${formatMonthDay(at)}. It may have been deleted since`);

  return cautions;
}

function listQueryWords(query: string): string[] {
  const typed = query.slice(0, 200).split(/\s+/);

  // A key that was pasted here by mistake must not be sent to the registry.
  const nonSecret = typed.filter(
    (word) => findLiteralSecrets(word, ["named", "shape"]).length === 0,
  );
  const words = [
    ...new Set(nonSecret.flatMap((word) => word.toLowerCase().match(/[\w./-]+/g) ?? [])),
  ];

  const specificWords = words.filter((word) => !GENERIC_WORD.test(word));
  return specificWords.length > 0 ? specificWords : words;
}

/** The parts of a name to ask the registry for. */
export const listRegistryTerms = (query: string): string[] =>
  listQueryWords(query)
    .filter((word) => word.length >= MIN_TERM_LENGTH)
    .slice(0, MAX_TERMS);

/** How well a word fits a name such as `io.github.owner/server`. Zero when the name lacks the word. */
function scoreName(word: string, fullName: string): number {
  const name = fullName.toLowerCase();

  // With a dot or a slash, the user is typing the full name.
  if (/[./]/.test(word)) return name === word ? 100 : Number(name.includes(word));

  // Most names begin with `io.github.`, so that must not match "github".
  const [owner = "", server = ""] = name.replace(/^io\.github\./, "").split("/");
  const parts = server.split(/[-_.]/).filter((part) => !GENERIC_WORD.test(part));

  const closeMatches = [parts.join("-") === word, parts.includes(word), server.startsWith(word)];
  const serverScore = server.includes(word) ? 2 + closeMatches.filter(Boolean).length : 0;

  const isOwner = owner.split(".").at(-1) === word;
  if (isOwner) return serverScore + 6;

  return serverScore > 0 ? serverScore : Number(owner.includes(word));
}

interface ScoredListing {
  listing: Listing;
  matchedWords: number;
  isInstallable: boolean;
  score: number;
}

function scoreListing(listing: Listing, words: string[]): ScoredListing {
  const descriptionWords = splitNameIntoWords(listing.description);

  const scores = words.map((word) => {
    const isInDescription = descriptionWords.some((described) => described.startsWith(word));

    return scoreName(word, listing.name) + (isInDescription ? 0.5 : 0);
  });

  return {
    listing,
    matchedWords: scores.filter(Boolean).length,
    isInstallable: listing.status === "active" && listing.kinds.length > 0,
    score: scores.reduce((sum, score) => sum + score),
  };
}

const compareListings = (a: ScoredListing, b: ScoredListing): number =>
  b.matchedWords - a.matchedWords ||
  Number(b.isInstallable) - Number(a.isInstallable) ||
  b.score - a.score ||
  (a.listing.name < b.listing.name ? -1 : 1);

/** The listings with one of the query's terms in their name, best first. Deleted ones are left out. */
export function rankListings(listings: Listing[], query: string): Listing[] {
  const words = listQueryWords(query);
  const terms = listRegistryTerms(query);

  return listings
    .filter(({ status }) => status !== "deleted")
    .filter(({ name }) => terms.some((term) => scoreName(term, name) > 0))
    .map((listing) => scoreListing(listing, words))
    .sort(compareListings)
    .map(({ listing }) => listing);
}

/** What to show of a search. Old listings are shown only while the registry has not answered. */
export const selectShownListings = (
  { listings, problem }: RegistryResults,
  query: string,
  isAsking = false,
): Listing[] => rankListings(problem || isAsking ? listings : listings.filter(isFresh), query);
