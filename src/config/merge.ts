import { forcedDirectTools } from "../model/exposure.ts";
import { objectOr } from "../model/json.ts";
import { namespaceOf } from "../model/naming.ts";
import type { Problem } from "../model/problem.ts";
import type { Settings } from "../model/schema.ts";
import type { Definition } from "../model/server.ts";
import { applyOverride, isOverride, readEntry } from "./entry.ts";
import type { ConfigFile } from "./file.ts";

export interface Merged {
  servers: Definition[];
  /** Every entry in the project's files: what trusting it allows. */
  projectEntries: Definition[];
  settings: Settings;
  errors: Problem[];
  notices: Problem[];
}

/** Lays the files over each other, lowest first. A higher entry replaces a lower one whole. */
export function mergeFiles(
  files: ConfigFile[],
  trusted: boolean,
  directTools: string | undefined,
): Merged {
  const counts = ({ source }: ConfigFile): boolean => trusted || !source.inProject;
  const settings: Settings = Object.assign(
    {},
    ...files.filter(counts).map((file) => file.settings),
  );
  const errors = files.flatMap((file) => file.errors);
  const notices = files.flatMap((file) => file.notices);
  const winners = new Map<string, Definition>();
  const clashes: Definition[] = [];
  const projectEntries: Definition[] = [];

  // Untrusted entries come last and take only free names, so a project can't even turn a server off.
  for (const file of [
    ...files.filter(counts),
    ...files.filter((each) => !counts(each)).reverse(),
  ]) {
    const { source } = file;
    for (const { name, line, raw } of file.servers) {
      const origin = { source, line };
      const key = namespaceOf(name);
      const lower = winners.get(key);
      const base = { name, origin, raw: objectOr(raw), shadows: [], trusted: counts(file) };

      if (
        source.id === "project" &&
        isOverride(raw) &&
        (lower || !mistypesAddress(raw, file, settings))
      ) {
        projectEntries.push({ ...base, warnings: [] });
        if (!trusted) continue;
        if (lower) winners.set(key, { ...lower, override: origin, ...applyOverride(lower, raw) });
        else
          notices.push({
            summary: `${source.path}: "${name}" overrides nothing`,
            next: `\`mcp-manager remove ${name} -l\` removes it.`,
          });
        continue;
      }
      const server: Definition = { ...base, ...readEntry(raw, source, settings) };
      if (server.config) server.config.forcedDirect = forcedDirectTools(directTools, name);
      if (source.inProject) projectEntries.push(server);
      if (lower?.origin.source === source) clashes.push(clashing(server, lower));
      else if (!lower) winners.set(key, server);
      else if (server.trusted)
        winners.set(key, { ...server, shadows: [lower.origin, ...lower.shadows] });
    }
  }
  const names = new Set([...winners.values()].map(({ name }) => name));
  const servers = [...winners.values(), ...clashes.filter(({ name }) => !names.has(name))];
  return { servers, projectEntries, settings, errors, notices };
}

/** `{"comand": …}` is a broken server, not an override of nothing. */
function mistypesAddress(raw: unknown, { source }: ConfigFile, settings: Settings): boolean {
  return readEntry(raw, source, settings).problem?.fix !== undefined;
}

function clashing(server: Definition, other: Definition): Definition {
  const summary = `Its tools would have the same names as those of "${other.name}"`;
  return { ...server, config: undefined, problem: { summary, next: "Rename one of the two." } };
}
