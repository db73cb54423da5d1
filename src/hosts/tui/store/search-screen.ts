// What the registry search shows.
import {
  describePublisher,
  type Listing,
  listInstallCautions,
  listRegistryTerms,
  NOT_VETTED,
  selectShownListings,
} from "../../../config/registry-listing.ts";
import { readRelease } from "../../../config/release.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import type { Option } from "../../../shared/dialog.ts";
import { describeProblem } from "../../../shared/problem.ts";
import { type Line, plural, withTone } from "../../../shared/text.ts";
import type { ScreenRoute } from "./routes.ts";

type SearchRoute = ScreenRoute<"search">;

/** The words that the registry is asked for. Typing that doesn't change them starts no new search. */
export const selectSearchTerms = (query: string): string => listRegistryTerms(query).join(" ");

export function selectSearchMatches({ found, isAsking }: SearchRoute, query: string): Listing[] {
  return found ? selectShownListings(found, query, isAsking) : [];
}

/** The registry's names of the servers that were installed from it. */
export function selectInstalledNames({ servers }: ManagerState): string[] {
  return [...servers.values()].flatMap((server) => readRelease(server)?.listed?.name ?? []);
}

function describeStatus(route: SearchRoute, query: string, matchCount: number): Line {
  const { found, isAsking, host } = route;

  if (found?.problem)
    return [
      withTone("bad", describeProblem(found.problem)),
      matchCount > 0 ? " These results are from an earlier search." : "",
    ];

  if (listRegistryTerms(query).length === 0) return "Type 3 letters or more of a server's name.";
  if (isAsking) return [withTone("accent", `Asking ${host}…`)];
  if (found?.isPartial) return `${matchCount} of many matches. A longer word finds the rest.`;

  return `${plural(matchCount, "name")} on ${host}`;
}

export function selectSearchBody(route: SearchRoute, query: string, matchCount: number): Line[] {
  return [[withTone("dim", NOT_VETTED)], describeStatus(route, query, matchCount)];
}

export function createListingOption(listing: Listing, installedNames: string[]): Option {
  const { name, status, kinds, description } = listing;
  const facts = [
    installedNames.includes(name) ? "installed" : "",
    status === "active" ? "" : status,
    kinds.join(", "),
    description,
  ];

  return { value: name, label: name, detail: facts.filter(Boolean).join(" · ") };
}

export function previewListing(listing: Listing): Line[] {
  const { name, version, description, repository } = listing;

  return [
    [withTone("bold", `${name} ${version}`), `, owned by ${describePublisher(name)}`],
    ...listInstallCautions(listing).map((caution) => [withTone("warn", caution)]),
    description,
    [withTone("dim", repository ?? "It names no repository")],
  ];
}
