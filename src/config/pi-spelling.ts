import { isEnabled } from "../policy/types.ts";
import { convertDirectTools } from "../policy/write/direct-tools.ts";
import { type JsonObject, objectOr, type Patch } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import type { ServerConfig } from "./server.ts";

/** The patches that take a field's place. Undefined means that the field has to stay. */
type Replacement = Patch[] | undefined;

const setIfDefined = (path: string[], value: unknown): Patch[] =>
  value === undefined ? [] : [{ path, value }];

function listReplacements(
  raw: JsonObject,
  { target, policy, timeoutMs }: ServerConfig,
): Record<string, Replacement> {
  const header = target.kind === "stdio" ? undefined : target.headers.Authorization;

  // A bearer token that isn't in use has no header to move to, and must not be lost.
  const isTokenInUse = header !== undefined && header !== objectOr(raw.headers).Authorization;
  const hasUnusedToken = !isTokenInUse && Boolean(raw.bearerToken || raw.bearerTokenEnv);
  const bearer = isTokenInUse ? setIfDefined(["headers", "Authorization"], header) : undefined;

  return {
    disabled: setIfDefined(["enabled"], isEnabled(policy) ? undefined : false),
    requestTimeoutMs: setIfDefined(["timeout"], raw.timeout ? undefined : timeoutMs / 1000),
    auth: typeof raw.auth === "string" && !hasUnusedToken ? [] : undefined,
    bearerToken: bearer,
    bearerTokenEnv: bearer,
    directTools: convertDirectTools(policy) || undefined,
  };
}

/** Offers to rewrite other adapters' fields in Pi's spelling. We support them, but `pi mcp` ignores or rejects them. */
export function offerPiSpelling(raw: JsonObject, config: ServerConfig): Problem[] {
  const replacements = Object.entries(listReplacements(raw, config)).filter(
    ([field, patches]) => patches && Object.hasOwn(raw, field),
  );
  if (replacements.length === 0) return [];

  const fieldNames = replacements.map(([field]) => `"${field}"`).join(", ");
  const patches = replacements.flatMap(([field, added = []]) => [
    ...added,
    { path: [field], value: undefined },
  ]);

  return [
    {
      summary: `Pi's own MCP support doesn't understand ${fieldNames}`,
      next: "It works here as it is.",
      minor: true,
      isAboutPi: true,
      fix: { label: "write it Pi's way", patches },
    },
  ];
}
