import { basename } from "node:path";
import { arrayOr, type JsonObject } from "../shared/json.ts";
import { flattenAddress } from "./entry.ts";

/** Our command, our package, or the script of an installed copy or a checkout. */
const OURS = /^mcp-manager(?:\.cmd|\.exe|@.*)?$|^@mcp-manager\/cli(?:@.*)?$/;
const OUR_SCRIPT = /mcp-manager.*[/\\]dist[/\\]cli\.js$/;

/** Whether an entry, in any client's spelling, starts `mcp-manager serve`. `script` is this copy's own. */
export function startsServe(
  raw: JsonObject,
  script: string | undefined = process.argv[1],
): boolean {
  const { command, args } = flattenAddress(raw);
  const given = [command, ...arrayOr(args)].flat().map(String);
  const words = given.flatMap((word) => (word === script ? word : word.split(/["']?\s+["']?/)));
  const at = words.findIndex(
    (word) =>
      word === script || OURS.test(word) || OURS.test(basename(word)) || OUR_SCRIPT.test(word),
  );
  return at >= 0 && words.slice(at + 1).includes("serve");
}
