import { type ReactElement, useEffect, useMemo } from "react";
import {
  cautionsOf,
  type Listing,
  matchesIn,
  NOT_VETTED,
  publisherOf,
  termsOf,
} from "../../src/config/registry-listing.ts";
import { releaseOf } from "../../src/config/release.ts";
import type { Action } from "../../src/hosts/tui/context.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { describeProblem } from "../../src/shared/problem.ts";
import { type Line, plural, toned } from "../../src/shared/text.ts";
import { useOpenScreen, useScene, useSurroundings } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const commands = () => import("../../src/hosts/tui/find.ts");

function statusOf(
  { found, isAsking, host }: RouteOf<"search">,
  query: string,
  count: number,
): Line {
  if (found?.problem)
    return [
      toned("bad", describeProblem(found.problem)),
      count > 0 ? " These are from what it answered before." : "",
    ];
  if (termsOf(query).length === 0) return "Type 3 letters or more of a server's name.";
  if (isAsking) return [toned("accent", `Asking ${host}…`)];
  return found?.isPartial
    ? `${count} of many matches. A longer word finds the rest.`
    : `${plural(count, "name")} on ${host}`;
}

function previewOf(listing: Listing): Line[] {
  const { name, version, description, repository } = listing;
  return [
    [toned("bold", `${name} ${version}`), `, owned by ${publisherOf(name)}`],
    ...cautionsOf(listing).map((caution) => [toned("warn", caution)]),
    description,
    [toned("dim", repository ?? "It names no repository")],
  ];
}

export function RegistrySearch(route: RouteOf<"search">): ReactElement {
  const { controller } = useSurroundings();
  const open = useOpenScreen();
  const { query } = open;
  const { found, isAsking } = route;
  const terms = termsOf(query).join(" ");
  useEffect(() => {
    const stop = new AbortController();
    const run: Action = async (context) =>
      (await commands()).searchFor(context, terms, stop.signal);
    void controller.run({ run }, open);
    return () => stop.abort();
  }, [terms]);
  const matches = useMemo(
    () => (found ? matchesIn(found, query, isAsking) : []),
    [found, query, isAsking],
  );
  const installed = useScene(({ state }) =>
    [...state.servers.values()].flatMap((server) => releaseOf(server)?.listed?.name ?? []),
  );
  const named = (value: string): Listing => matches.find(({ name }) => name === value) as Listing;
  return (
    <MenuPanel
      isFull
      searchable
      isRanked
      staysOpen
      title="Find a server in the MCP Registry"
      body={[[toned("dim", NOT_VETTED)], statusOf(route, query, matches.length)]}
      options={matches.map(({ name, status, kinds, description }) => ({
        value: name,
        label: name,
        detail: [
          installed.includes(name) && "installed",
          status !== "active" && status,
          kinds.join(", "),
          description,
        ]
          .filter(Boolean)
          .join(" · "),
      }))}
      preview={(value) => previewOf(named(value))}
      enter="see what it runs"
      onPick={async (context, { value }) =>
        value && (await commands()).chooseListing(context, named(value))
      }
    />
  );
}
