import type { Places } from "../../files/places.ts";
import type { Candidate } from "../../model/incoming.ts";
import { fingerprint, type JsonObject } from "../../model/json.ts";
import { literalSecrets, maskText } from "../../model/mask.ts";
import { isValidServerName, namespaceOf, toServerName, unusedName } from "../../model/naming.ts";
import type { Definition } from "../../model/server.ts";
import { readEntry } from "../entry.ts";
import { editTargets } from "../sources.ts";
import { convertEntry } from "./convert.ts";
import { belongsToProject, type Found } from "./discover.ts";

type Known = Pick<Definition, "name" | "raw">;

const addressOf = (raw: JsonObject): string => fingerprint([raw.url, raw.command, raw.args ?? []]);
const identityOf = (raw: JsonObject): string =>
  fingerprint([addressOf(raw), raw.env ?? {}, raw.headers ?? {}, raw.cwd]);

/** Says what importing each server would do. `existing` is what is configured already. */
export function planImport(
  found: Found[],
  existing: Known[],
  places: Places,
  forceProject: boolean = false,
): Candidate[] {
  const known = [...existing];
  const { user, project } = editTargets(places);
  return found.map((server) => {
    const { client, path, name: original } = server;
    const toProject = server.inProject || forceProject;
    const notes = new Set(server.note ? [server.note] : []);
    const leavesProject = !toProject && belongsToProject(server, places);
    const { syntax, millisecondTimeout } = client;
    const entry = convertEntry(server.raw, {
      syntax,
      millisecondTimeout,
      places,
      toProject,
      leavesProject,
      notes,
    });
    const wanted = isValidServerName(original) ? original : toServerName(original);
    const { problem, warnings } = readEntry(entry, toProject ? project : user, {});

    const namesake = known.find(({ name }) => namespaceOf(name) === namespaceOf(wanted));
    const twin =
      namesake && addressOf(namesake.raw) === addressOf(entry)
        ? namesake
        : known.find(({ raw }) => identityOf(raw) === identityOf(entry));
    const name =
      twin?.name ??
      unusedName(
        wanted,
        known.map((each) => each.name),
      );
    const outcomes: [applies: unknown, Candidate["status"], note: string][] = [
      [twin, "present", `Already there, as "${name}"`],
      [problem, "invalid", `${problem?.summary}. ${problem?.next}`],
      [
        namesake && existing.includes(namesake),
        "conflict",
        `You have a different "${namesake?.name}", which is kept`,
      ],
      [
        toProject && literalSecrets(entry).length > 0,
        "secret",
        "It would put a literal secret into the project's file",
      ],
    ];
    const [, status = "new", outcome] = outcomes.find(([applies]) => applies) ?? [];
    if (!twin && !problem) known.push({ name, raw: entry });
    const details = [
      ...(name === original ? [] : [`Renamed to "${name}"`]),
      ...notes,
      ...warnings.map(({ summary }) => summary),
    ];
    const all = [...(outcome ? [outcome] : []), ...(twin ? [] : details)].map((note) =>
      maskText(note),
    );
    return { client: client.name, path, original, name, entry, toProject, status, notes: all };
  });
}
