import { type ReactElement, useEffect, useMemo } from "react";
import type { Action, CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import {
  createListingOption,
  previewListing,
  selectInstalledNames,
  selectSearchBody,
  selectSearchMatches,
  selectSearchTerms,
} from "../../src/hosts/tui/store/search-screen.ts";
import type { Line } from "../../src/shared/text.ts";
import { useAppEnvironment, useOpenScreen, useSelector } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const loadCommands = () => import("../../src/hosts/tui/registry-search.ts");

/** Starts a search whenever the terms change, and cancels the one before it. */
function useRegistrySearch(terms: string): void {
  const { controller } = useAppEnvironment();
  const screen = useOpenScreen();

  useEffect(() => {
    const search = new AbortController();
    const run: Action = async (context) =>
      (await loadCommands()).searchRegistry(context, terms, search.signal);

    void controller.run({ run }, screen);

    return () => search.abort();
  }, [terms]);
}

export function RegistrySearch(route: ScreenRoute<"search">): ReactElement {
  const { query } = useOpenScreen();
  useRegistrySearch(selectSearchTerms(query));

  const installedNames = useSelector(({ state }) => selectInstalledNames(state));
  const matches = useMemo(
    () => selectSearchMatches(route, query),
    [route.found, route.isAsking, query],
  );

  const preview = (value: string): Line[] =>
    matches.filter(({ name }) => name === value).flatMap(previewListing);

  const install = async (context: CommandContext, { value }: Picked): Promise<void> => {
    const listing = matches.find(({ name }) => name === value);
    if (listing) await (await loadCommands()).installListing(context, listing);
  };

  return (
    <MenuPanel
      isFull
      searchable
      isRanked
      staysOpen
      title="Find a server in the MCP Registry"
      body={selectSearchBody(route, query, matches.length)}
      options={matches.map((listing) => createListingOption(listing, installedNames))}
      preview={preview}
      enter="see what it runs"
      onPick={install}
    />
  );
}
