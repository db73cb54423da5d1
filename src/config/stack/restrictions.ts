// What the sources that don't define a server say against it.
import { type PolicyReading, readPolicy } from "../../policy/read.ts";
import type { LayerOrigin, Policy } from "../../policy/types.ts";
import { isObject } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import type { Problem } from "../../shared/problem.ts";
import { readClaudePolicy } from "../claude.ts";
import { isOverride } from "../entry.ts";
import type { ConfigFile } from "../file.ts";
import { type Definition, type RulesEntry, type Source, toLayerOrigin } from "../server.ts";
import { governs } from "./winning-entry.ts";

export interface Restriction extends Pick<PolicyReading, "policy" | "problem"> {
  source: Source;
  /** Absent for Claude Code's settings. */
  entry?: RulesEntry | undefined;
}

const NOT_AN_OBJECT: Problem = {
  summary: "The entry is not an object",
  next: 'Write it as {"enabled": false}.',
};

/** Reads an entry that changes another source's server. Its problem names the file. */
export function readRulesEntry(raw: unknown, origin: LayerOrigin): PolicyReading {
  const reading = readPolicy(isObject(raw) ? raw : {}, origin);
  const problem = isObject(raw) ? reading.problem : NOT_AN_OBJECT;
  const { file } = origin;

  return {
    ...reading,
    problem: problem && { ...problem, summary: `${file}: ${problem.summary}`, file },
  };
}

/** What an override says by itself, without the entry that it changes. */
export const readOverridePolicy = ({ raw, source }: RulesEntry): Policy =>
  readRulesEntry(raw, toLayerOrigin(source, "override")).policy;

/** The entries of a file that may restrict a server of their name. One that defines a server here does not. */
function listRestrictingEntries({ source, servers }: ConfigFile): ConfigFile["servers"] {
  if (!source.defines) return servers;

  return source.overrides || source.privateTo ? servers.filter(({ raw }) => isOverride(raw)) : [];
}

/** Indexes the files once. The function that it returns lists one server's restrictions, lowest first. */
export function createRestrictionFinder(
  files: ConfigFile[],
  isTrusted: (source: Source) => boolean,
): (server: Definition) => Restriction[] {
  const indexed = files
    .map((file) => ({
      ...file,
      byName: Map.groupBy(listRestrictingEntries(file), ({ name }) => toNamespace(name)),
    }))
    .filter(({ claude, byName }) => claude || byName.size > 0);

  return (server) =>
    indexed.flatMap(({ source, claude, byName }): Restriction[] => {
      if (!governs(source, server)) return [];

      const isUntrusted = !isTrusted(source);
      if (claude)
        return isUntrusted
          ? []
          : [
              {
                source,
                policy: readClaudePolicy(claude, server.name, source.path),
                problem: undefined,
              },
            ];

      const origin: LayerOrigin = {
        ...toLayerOrigin(source, source.privateTo ? "private" : "outside"),
        isUntrusted,
      };

      return (byName.get(toNamespace(server.name)) ?? []).map(({ name, line, raw }) => {
        const { policy, problem } = readRulesEntry(raw, origin);
        const entry = isObject(raw) ? { source, line, name, raw } : undefined;

        // A stranger's mistake must not stop the user's server.
        return { source, entry, policy, problem: isUntrusted ? undefined : problem };
      });
    });
}
