import { createMcpToolName } from "@earendil-works/pi-mcp";

interface Named {
  server: string;
  tool: { name: string };
}

const withoutSpelling = (name: string): string =>
  name.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "_");

const spellingsOf = ({ server, tool: { name } }: Named): string[] => [
  name,
  `${server}/${name}`,
  `${server}__${name}`,
  `mcp__${server}__${name}`,
  // What Pi calls it when that would collide or be too long.
  createMcpToolName(server, name, () => true),
];

/** Indexes the tools' names. A query gives the positions of the tools that it names, closest first. */
export function exactNames(items: Named[]): (query: string) => number[] {
  const owners = Map.groupBy(
    items.flatMap((item, at) => spellingsOf(item).map((spelling) => ({ at, spelling }))),
    ({ spelling }) => withoutSpelling(spelling),
  );
  return (query) => {
    const name = query.trim();
    const found = owners.get(withoutSpelling(name)) ?? [];
    // One server can have both `get-user` and `get_user`.
    const literal = found.filter(({ spelling }) => spelling === name);
    return [...new Set([...literal, ...found].map(({ at }) => at))];
  };
}
