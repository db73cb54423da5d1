import { join } from "node:path";
import { findRestrictingField } from "../policy/fields.ts";
import type { Places } from "../shared/files/places.ts";
import { readOwnJson } from "../shared/files/read.ts";
import { arrayOr, fingerprint, objectOr, parseJson } from "../shared/json.ts";
import { listFieldsWithTrait } from "../shared/schema-parts.ts";
import { entrySchema } from "./schema.ts";
import type { Definition } from "./server.ts";

const VERSION = 1;
const MOST_KEYS = 2000;

export const approvedCommandsPath = ({ dataDir }: Places): string => join(dataDir, "written.json");

/** These have no say in what runs. Any other field may have, now or in a later version. */
const HARMLESS = new Set(
  listFieldsWithTrait("harmless", entrySchema).map((field) => field.toLowerCase()),
);

/** A hash of what an entry runs or connects to, with its variables, headers and folder. The entry may be invalid. */
export function computeLaunchKey({ origin, raw }: Definition): string {
  const fields = Object.keys(raw).filter(
    (key) => !HARMLESS.has(key.toLowerCase()) && !findRestrictingField(key),
  );
  return fingerprint([origin.source.path, fields.sort().map((key) => [key, raw[key]])]);
}

export const computeLaunchKeys = (entries: Definition[]): Set<string> =>
  new Set(entries.map(computeLaunchKey));

function parseApprovedKeys(value: unknown): string[] {
  const { version, keys } = objectOr(value);

  return version === VERSION ? arrayOr(keys).map(String) : [];
}

/** The launch keys that any copy of mcp-manager has written into a project's file. */
export const readApprovedCommands = (places: Places): string[] =>
  parseApprovedKeys(readOwnJson(approvedCommandsPath(places)));

/**
 * The file's text with these launch keys added.
 * A damaged file is replaced. At worst, a running host then asks the user before it starts a command.
 */
export function addApprovedCommands(text: string | undefined, keys: Set<string>): string {
  const older = parseApprovedKeys(parseJson(text ?? "")).filter((key) => !keys.has(key));

  return JSON.stringify({ version: VERSION, keys: [...older, ...keys].slice(-MOST_KEYS) });
}
