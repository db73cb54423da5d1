import type { ToolResult } from "../../shared/catalog.ts";
import type { ManagerStore } from "../store/store.ts";

const MOST_LINKS = 10_000;

/** Remembers the resources that a result links to, since they need be on no list. */
export function noteLinks(
  store: ManagerStore,
  server: string,
  tool: string,
  { content }: ToolResult,
): void {
  const { links } = store.getState();
  const known = links.get(server);

  const added = content
    .filter(({ type, uri }) => type === "resource_link" && known?.get(String(uri)) !== tool)
    .map(({ uri }) => [String(uri), tool] as const);
  if (added.length === 0) return;

  const newest = new Map([...(known ?? []), ...added].slice(-MOST_LINKS));

  store.setState({ links: new Map(links).set(server, newest) });
}
