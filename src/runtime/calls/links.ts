import type { ToolResult } from "../../shared/catalog.ts";
import type { ManagerStore } from "../store/store.ts";

const MAX_LINKS_PER_SERVER = 10_000;

/** Remembers the resources that a result links to, since the server may not list them anywhere. */
export function rememberResourceLinks(
  store: ManagerStore,
  server: string,
  tool: string,
  { content }: ToolResult,
): void {
  const { links } = store.getState();
  const knownLinks = links.get(server);

  const newLinks = content
    .filter(({ type, uri }) => type === "resource_link" && knownLinks?.get(String(uri)) !== tool)
    .map(({ uri }) => [String(uri), tool] as const);
  if (newLinks.length === 0) return;

  const newest = new Map([...(knownLinks ?? []), ...newLinks].slice(-MAX_LINKS_PER_SERVER));

  store.setState({ links: new Map(links).set(server, newest) });
}
