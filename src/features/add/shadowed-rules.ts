// The user's server takes the place of a project's .mcp.json server of that name, also in projects that aren't open.
import type { FileEdit } from "../../changes/change-set.ts";
import { restrictPrivately } from "../../changes/private-rules.ts";
import { listProjectsNaming } from "../../config/known-projects.ts";
import { ConfigLoader } from "../../config/loader.ts";
import { isForOneProject, type Source } from "../../config/server.ts";
import { editTargets } from "../../config/sources.ts";
import { findMissingRules } from "../../policy/entries.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { isSameServerName } from "../../shared/naming.ts";

/** Copies the restrictions of each such server into the user's private file for its project. */
export function keepShadowedRules(
  context: ConfigContext,
  names: string[],
  to: Source,
): { files: FileEdit[]; notes: string[] } {
  const folders = isForOneProject(to) ? [] : listProjectsNaming(context.places, names);

  const kept = folders.flatMap((cwd) => {
    const places = { ...context.places, cwd };
    const { servers, settings } = new ConfigLoader(places).load({});
    if (settings.preferProjectMcpJson) return [];

    return servers.flatMap(({ name, raw, origin: { source } }) => {
      const isShadowed = source.isTeamFile && names.some((added) => isSameServerName(added, name));
      const rules = isShadowed ? findMissingRules(name, {}, raw) : undefined;
      if (!rules) return [];

      return {
        file: restrictPrivately(context, editTargets(places).private, name, rules),
        note: `In ${cwd}, ${name} takes the place of the one in .mcp.json, and keeps that one's rules there.`,
      };
    });
  });

  return { files: kept.map(({ file }) => file), notes: kept.map(({ note }) => note) };
}
