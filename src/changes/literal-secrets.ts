import type { Definition } from "../config/server.ts";
import { extractSecrets } from "./extract-secrets.ts";

/** The key names that the secrets written in a server's entry would get in the store. */
export function nameLiteralSecrets({ name, raw, origin }: Definition): string[] {
  if (!origin.source.isFile) return [];

  return Object.keys(extractSecrets({ name, entry: raw }, origin.source).keys);
}
