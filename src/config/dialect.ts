import { isEnabled } from "../policy/types.ts";
import { convertDirectTools } from "../policy/write/direct-tools.ts";
import { type JsonObject, objectOr, type Patch } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import type { ServerConfig } from "./server.ts";

/** Offers to rewrite other adapters' fields in Pi's spelling. We honour them; `pi mcp` ignores or rejects them. */
export function conversionOffer(raw: JsonObject, config: ServerConfig): Problem[] {
  const { target, policy } = config;
  const set = (value: unknown, ...path: string[]): Patch[] =>
    value === undefined ? [] : [{ path, value }];
  const header = target.kind === "stdio" ? undefined : target.headers.Authorization;
  // A token that isn't in use has nowhere to move to, and must not be lost.
  const isInUse = header !== undefined && header !== objectOr(raw.headers).Authorization;
  const bearer = isInUse && set(header, "headers", "Authorization");
  const holdsToken = Boolean(raw.bearerToken || raw.bearerTokenEnv);
  const replacements: Record<string, Patch[] | false> = {
    disabled: set(isEnabled(policy) ? undefined : false, "enabled"),
    requestTimeoutMs: set(raw.timeout ? undefined : config.timeoutMs / 1000, "timeout"),
    auth: typeof raw.auth === "string" && (isInUse || !holdsToken) && [],
    bearerToken: bearer,
    bearerTokenEnv: bearer,
    directTools: convertDirectTools(policy),
  };
  const found = Object.entries(replacements).filter(
    ([field, patches]) => patches && Object.hasOwn(raw, field),
  );
  if (found.length === 0) return [];
  const patches = found.flatMap(([field, added]) => [
    ...(added || []),
    { path: [field], value: undefined },
  ]);
  const summary = `Pi's own MCP support doesn't understand ${found.map(([field]) => `"${field}"`).join(", ")}`;
  return [
    {
      summary,
      next: "It works here as it is.",
      minor: true,
      fix: { label: "write it Pi's way", patches },
    },
  ];
}
