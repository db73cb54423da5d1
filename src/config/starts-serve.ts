import { basename } from "node:path";
import { arrayOr, type JsonObject } from "../shared/json.ts";
import { flattenAddress } from "./entry.ts";

/** Our command or our package. */
const OUR_COMMAND = /^mcp-manager(?:\.cmd|\.exe|@.*)?$|^@mcp-manager\/cli(?:@.*)?$/;
/** The script of an installed copy or of a checkout. */
const OUR_SCRIPT = /mcp-manager.*[/\\]dist[/\\]cli\.js$/;

/** Whether an entry, in any client's format, starts `mcp-manager serve`. `script` is the path of the running copy. */
export function startsServe(
  raw: JsonObject,
  script: string | undefined = process.argv[1],
): boolean {
  const { command, args } = flattenAddress(raw);
  const line = [command, ...arrayOr(args)].flat().map(String);

  // An argument may hold a whole command line. Our own path stays whole, even with a space in it.
  const words = line.flatMap((word) => (word === script ? word : word.split(/["']?\s+["']?/)));

  const isOurs = (word: string): boolean =>
    word === script ||
    OUR_COMMAND.test(word) ||
    OUR_COMMAND.test(basename(word)) ||
    OUR_SCRIPT.test(word);
  const at = words.findIndex(isOurs);

  return at >= 0 && words.slice(at + 1).includes("serve");
}
