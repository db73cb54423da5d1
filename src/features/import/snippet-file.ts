// Whatever can be pasted can be imported from a file too.
import { UNKNOWN_CLIENT } from "../../clients/guess-client.ts";
import { readClientText } from "../../clients/read/client-files.ts";
import type { DiscoveredServer } from "../../clients/read/discover.ts";
import type { Places } from "../../shared/files/places.ts";
import { Failure } from "../../shared/problem.ts";
import { anchorPaths } from "../add/anchor-paths.ts";
import { fillBlanks, refuseRequiredBlanks } from "../add/paste/answers.ts";
import { SNIPPET_LABEL } from "../add/paste/documents.ts";
import { parseSnippet } from "../add/paste/snippet.ts";

function readServers(path: string, places: Places): DiscoveredServer[] {
  const servers = parseSnippet(readClientText(path), places).flat();
  refuseRequiredBlanks(servers, path);

  return servers.map((server) => {
    const { entry } = fillBlanks(server, (blank) => blank.default ?? "");
    const inProject = server.destination !== "user";

    return {
      client: UNKNOWN_CLIENT,
      path,
      name: server.name,
      raw: inProject ? entry : anchorPaths(entry, places.cwd, false).entry,
      isConverted: true,
      inProject,
      isPrivate: server.destination === "private",
      offBecause: [],
      notes: server.notes,
      losses: [],
    };
  });
}

export function readSnippetFile(path: string, places: Places): DiscoveredServer[] {
  try {
    return readServers(path, places);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;

    const { summary, next, cause } = error.problem;

    throw new Failure(
      summary.replace(new RegExp(SNIPPET_LABEL, "i"), () => path),
      next,
      { cause },
    );
  }
}
