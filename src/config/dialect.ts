import { type JsonObject, objectOr, type Patch } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import type { ServerConfig } from "./server.ts";

/** Offers to rewrite other adapters' fields in Pi's spelling. We honour them; `pi mcp` ignores or rejects them. */
export function conversionOffer(raw: JsonObject, config: ServerConfig): Problem[] {
  const { target, directTools, exposure } = config;
  const set = (value: unknown, ...path: string[]): Patch[] =>
    value === undefined ? [] : [{ path, value }];
  const header = target.kind === "stdio" ? undefined : target.headers.Authorization;
  // A token that isn't in use has nowhere to move to, and must not be lost.
  const isInUse = header !== undefined && header !== objectOr(raw.headers).Authorization;
  const bearer = isInUse && set(header, "headers", "Authorization");
  const holdsToken = Boolean(raw.bearerToken || raw.bearerTokenEnv);
  const direct = Array.isArray(directTools) && !exposure ? directTools : [];
  // A rule for an exact name would outrank the patterns that `directTools` gives way to.
  const hasRules = Object.keys(config.toolExposure).length > 0;
  const replacements: Record<string, Patch[] | false> = {
    disabled: set(config.enabled ? undefined : false, "enabled"),
    requestTimeoutMs: set(raw.timeout ? undefined : config.timeoutMs / 1000, "timeout"),
    auth: typeof raw.auth === "string" && (isInUse || !holdsToken) && [],
    bearerToken: bearer,
    bearerTokenEnv: bearer,
    directTools: directTools !== false &&
      !hasRules && [
        ...set(directTools === true && !exposure ? "direct" : undefined, "exposure"),
        ...direct.flatMap((tool) => set("direct", "toolExposure", tool)),
      ],
  };
  const found = Object.entries(replacements).filter(
    ([field, patches]) => patches && Object.hasOwn(raw, field),
  );
  if (found.length === 0) return [];
  const patches = found.flatMap(([field, added]) => [
    ...(added || []),
    { path: [field], value: undefined },
  ]);
  const summary = `\`pi mcp\` doesn't understand ${found.map(([field]) => `"${field}"`).join(", ")}`;
  return [
    {
      summary,
      next: "It works here as it is.",
      minor: true,
      fix: { label: "write it Pi's way", patches },
    },
  ];
}
