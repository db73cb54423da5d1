import type { Alternative } from "../../../config/incoming.ts";
import type { Places } from "../../../shared/files/places.ts";
import { fingerprint } from "../../../shared/json.ts";
import { LIMITS } from "../../../shared/limits.ts";
import { Failure } from "../../../shared/problem.ts";
import { fromFile, noServer } from "./config.ts";
import { documentsIn } from "./documents.ts";
import { type Found, toPasted } from "./found.ts";
import { fromScript } from "./script.ts";
import { alternativesIn, isServerJson } from "./server-json.ts";

/** Of a README's several blocks, some are no servers. Those become notes, unless all are. */
function gather(readers: (() => Alternative[])[]): Alternative[] {
  const failures: Failure[] = [];
  const found = readers.flatMap((read) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      failures.push(error);
      return [];
    }
  });
  if (found.length === 0) throw failures[0] ?? noServer();
  const skipped = failures.map(({ problem }) => `A block is passed over. ${problem.summary}`);
  return found.map((servers) =>
    servers.map((server) => ({ ...server, notes: [...server.notes, ...skipped] })),
  );
}

/** Reads whatever a README gives for adding a server. Throws a Failure when it holds none. */
export function parseSnippet(pasted: string, places: Places): Alternative[] {
  if (pasted.length > LIMITS.configBytes)
    throw new Failure("The snippet is larger than 10 MB", "Paste only the server's entry.");
  const { files, script } = documentsIn(pasted);
  const convert = (servers: Found[]): Alternative =>
    servers.map((server) => toPasted(server, places));
  const readers = files.map(
    (file) => () =>
      isServerJson(file)
        ? alternativesIn(file).map((server) => [server])
        : [convert(fromFile(file, places))],
  );
  if (script) readers.push(() => fromScript(script, places).map(convert));
  // The buttons for two editors often hold the same entry.
  const keyOf = (servers: Alternative): string =>
    fingerprint(servers.map(({ name, entry, toProject }) => [name, entry, toProject]));
  return [...new Map(gather(readers).map((servers) => [keyOf(servers), servers])).values()];
}
