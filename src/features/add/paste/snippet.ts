import type { SnippetAlternative } from "../../../config/incoming.ts";
import type { Places } from "../../../shared/files/places.ts";
import { fingerprint, type JsonObject } from "../../../shared/json.ts";
import { LIMITS } from "../../../shared/limits.ts";
import { Failure } from "../../../shared/problem.ts";
import { createNoServerFailure, readConfigServers } from "./config.ts";
import { splitDocuments } from "./documents.ts";
import { readScript } from "./script.ts";
import { isServerJson, listUsableServers } from "./server-json.ts";
import { convertSnippetServer, type SnippetServer } from "./snippet-server.ts";

/** Some of a README's blocks hold no server. Each of those becomes a note, unless no block has one. */
function readBlocks(blockReaders: (() => SnippetAlternative[])[]): SnippetAlternative[] {
  const alternatives: SnippetAlternative[] = [];
  const failures: Failure[] = [];

  for (const readBlock of blockReaders) {
    try {
      alternatives.push(...readBlock());
    } catch (error) {
      if (!(error instanceof Failure)) throw error;

      failures.push(error);
    }
  }

  if (alternatives.length === 0) throw failures[0] ?? createNoServerFailure();

  const notes = failures.map(({ problem }) => `A block is skipped. ${problem.summary}`);

  return alternatives.map((servers) =>
    servers.map((server) => ({ ...server, notes: [...server.notes, ...notes] })),
  );
}

/** The install buttons for two editors often hold the same entry. */
function removeDuplicates(alternatives: SnippetAlternative[]): SnippetAlternative[] {
  const identify = (servers: SnippetAlternative): string =>
    fingerprint(servers.map(({ name, entry, destination }) => [name, entry, destination]));

  return [...new Map(alternatives.map((servers) => [identify(servers), servers])).values()];
}

/** Reads whatever a README gives for adding a server. Throws a Failure when it holds none. */
export function parseSnippet(pasted: string, places: Places): SnippetAlternative[] {
  if (pasted.length > LIMITS.configBytes)
    throw new Failure("The snippet is larger than 10 MB", "Paste only the server's entry.");

  const convertServers = (servers: SnippetServer[]): SnippetAlternative =>
    servers.map((server) => convertSnippetServer(server, places));

  const readFile = (file: JsonObject): SnippetAlternative[] => {
    if (isServerJson(file)) return listUsableServers(file).map((server) => [server]);

    return [convertServers(readConfigServers(file, places))];
  };

  const { files, script } = splitDocuments(pasted);
  const blockReaders = files.map((file) => () => readFile(file));
  if (script) blockReaders.push(() => readScript(script, places).map(convertServers));

  return removeDuplicates(readBlocks(blockReaders));
}
