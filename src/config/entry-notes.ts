// Facts about an entry's fields that the user must hear when the entry goes into another file.

import type { JsonObject } from "../shared/json.ts";
import type { Definition } from "./server.ts";

const FIELDS_THAT_PI_IGNORES = ["envFile", "roots", "inheritEnv", "argumentRules"];

/** How Pi's own MCP support would treat the entry differently. Each item starts with "would". */
export function listPiDifferences(name: string, entry: JsonObject): string[] {
  // A server from the registry gets `inheritEnv` from us, and not from the user.
  const isFromUser = (field: string): boolean => !(entry.gallery && field === "inheritEnv");

  const differences = FIELDS_THAT_PI_IGNORES.filter(
    (field) => field in entry && isFromUser(field),
  ).map((field) => `would ignore "${field}"`);

  if (entry.type === "sse") differences.push(`would skip ${name}, which uses legacy SSE`);
  else if (String(entry.url).includes("${"))
    differences.push(`would skip ${name}, which has a variable in its URL`);

  return differences;
}

/** Whether the entry itself lets the server use the model unasked, in a file that may grant that. */
export const entryGrantsSampling = ({ origin, raw }: Definition): boolean =>
  origin.source.grants && Boolean(raw.samplingAutoApprove);
