import { createMcpToolName } from "@earendil-works/pi-mcp";

interface ServerTool {
  server: string;
  tool: { name: string };
}

const normalizeName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_");

const listSpellings = ({ server, tool: { name } }: ServerTool): string[] => [
  name,
  `${server}/${name}`,
  `${server}__${name}`,
  `mcp__${server}__${name}`,
  // What Pi calls it when its usual name is taken or too long.
  createMcpToolName(server, name, () => true),
];

/** Indexes the tools' names. A query gives the positions of the tools that it names, closest first. */
export function indexToolNames(items: ServerTool[]): (query: string) => number[] {
  const byNormalizedName = Map.groupBy(
    items.flatMap((item, at) => listSpellings(item).map((spelling) => ({ at, spelling }))),
    ({ spelling }) => normalizeName(spelling),
  );

  return (query) => {
    const name = query.trim();
    const found = byNormalizedName.get(normalizeName(name)) ?? [];

    // One server can have both `get-user` and `get_user`. The one that was typed comes first.
    const exactMatches = found.filter(({ spelling }) => spelling === name);
    return [...new Set([...exactMatches, ...found].map(({ at }) => at))];
  };
}
