import { sandbox } from "../test/support/sandbox.ts";
import { everything, filesystem, memory } from "../test/support/servers.ts";

export type Box = ReturnType<typeof sandbox>;

/** The three reference servers in turn. With `oneDirect`, the first filesystem server is direct. */
export function referenceServers(count: number, oneDirect: boolean = true): Record<string, object> {
  const kinds = Object.entries({ files: filesystem, everything, memory });
  const entry = (at: number): [string, object] => {
    const [name, make] = kinds[at % kinds.length] as (typeof kinds)[number];
    return [
      `${name}${Math.floor(at / kinds.length) + 1}`,
      make(at === 0 && oneDirect ? { exposure: "direct" } : {}),
    ];
  };
  return Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at)));
}

/** A scratch home whose tool cache is filled, a dozen servers at a time. */
export async function warmed(servers: Record<string, object>, top: object = {}): Promise<Box> {
  const box = sandbox(servers, top);
  const names = Object.keys(servers);
  for (let at = 0; at < names.length; at += 12) {
    const { code, stdout } = await box.cli("list", ...names.slice(at, at + 12));
    if (code !== 0) throw new Error(stdout);
  }
  return box;
}
