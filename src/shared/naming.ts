import { createMcpToolName, mcpServerSummary } from "@earendil-works/pi-mcp";
import type { Catalog } from "./catalog.ts";
import { Failure } from "./problem.ts";
import { shorten } from "./text.ts";

const toIdentifier = (name: string): string => name.replace(/[^A-Za-z0-9_]/g, "_");

interface Described {
  description?: string | undefined;
}

/** Servers whose names give one namespace, such as `a-b` and `a_b`, count as one server. */
export const toNamespace = (server: string): string => `mcp__${toIdentifier(server)}`;

/** Two names count as one server when its tools would get the same names under both. */
export const isSameServerName = (first: string, second: string): boolean =>
  toNamespace(first) === toNamespace(second);

/** What the server offers, in one line: its `description`, or else the start of its instructions. */
export function summarizeServer({ description }: Described, catalog: Catalog | undefined): string {
  return shorten(mcpServerSummary(description, catalog?.instructions), 250);
}

/** The summary goes between tags in the system prompt, so a server's text must not open or close a tag. */
export function summarizeServerForPrompt(config: Described, catalog: Catalog | undefined): string {
  return summarizeServer(config, catalog).replace(/<(?=[/\w])/g, "&lt;");
}

export const isValidServerName = (name: string): boolean => /^[A-Za-z0-9_-]+$/.test(name);

/** A name that `pi mcp` accepts, made from any other. */
export function toServerName(name: string): string {
  const letters = name.normalize("NFKD").replace(/\p{M}/gu, "");
  const parts = letters.split(/[^A-Za-z0-9_-]+/).filter(Boolean);
  const joined = parts.join("-");

  // The last part of a long path says the most about the server.
  const isLongPath = joined.length > 32 && name.includes("/");

  return (isLongPath ? parts.at(-1) : joined) || "server";
}

export function findUnusedName(name: string, taken: Iterable<string>): string {
  const namespaces = new Set([...taken].map(toNamespace));
  let candidate = name;

  for (let number = 2; namespaces.has(toNamespace(candidate)); number++)
    candidate = `${name}-${number}`;

  return candidate;
}

/** Gives out Pi's `mcp__server__tool` names. A name stays with its first owner, so it never means two tools. */
export class ToolNames {
  readonly #owners = new Map<string, string>();

  assign(server: string, tools: string[]): string[] {
    const namespace = toNamespace(server);
    const plainNames = tools.map((tool) => createMcpToolName(server, tool));

    const counts = new Map<string, number>();
    for (const name of plainNames) counts.set(name, (counts.get(name) ?? 0) + 1);

    return tools.map((tool, at) => {
      const owner = `${namespace}\0${tool}`;
      const wanted = plainNames[at] as string;
      const isFree = (this.#owners.get(wanted) ?? owner) === owner && counts.get(wanted) === 1;
      const name = isFree ? wanted : createMcpToolName(server, tool, () => true);

      this.#owners.set(name, owner);
      return name;
    });
  }
}

export function checkServerName(name: string): void {
  if (isValidServerName(name)) return;

  throw new Failure(
    "A name may hold only letters, digits, _ and -",
    `Try "${toServerName(name)}".`,
  );
}
