import type { ServerImporter } from "../features/connect/server-importer.ts";
import { findImportsWithKeychain, importServers } from "../features/import/importer.ts";
import { formatCandidate } from "../features/import/report.ts";

/** Lets `connect` import a client's servers, since one feature may not import another. */
export const serverImporter: ServerImporter = {
  findCandidates: findImportsWithKeychain,
  planImport: importServers,
  describeCandidate: formatCandidate,
};
