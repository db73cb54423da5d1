import { hasUnextractableSecret } from "../../changes/extract-secrets.ts";
import type { Source } from "../../config/server.ts";
import { findLiteralSecrets } from "../../secrets/mask.ts";
import type { JsonObject } from "../../shared/json.ts";

/** A project's files are often shared, so a secret goes into one only if the user agrees. */
export interface SecretQuestion {
  kind: "write-secret";
  server: string;
  path: string;
  /** False when the value only may be a secret. */
  isCertain: boolean;
}

/** The question to ask, if any. Give the entries as they will be written, without the secrets that can be stored. */
export function findProjectSecret(
  servers: { name: string; entry: JsonObject }[],
  to: Source,
): SecretQuestion | undefined {
  if (!to.project) return undefined;

  const certain = servers.find(({ entry }) => hasUnextractableSecret(entry));
  const server = certain ?? servers.find(({ entry }) => findLiteralSecrets(entry).length > 0);
  if (!server) return undefined;

  return {
    kind: "write-secret",
    server: server.name,
    path: to.path,
    isCertain: server === certain,
  };
}
