import type { ChangeSet } from "../../changes/change-set.ts";
import type { ImportCandidate } from "../../config/incoming.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";

/** What `connect` needs from the import feature. The host passes it in. */
export interface ServerImporter {
  /** A client's servers, and what importing each would do. */
  findCandidates(
    context: ConfigContext,
    clientId: string,
  ): Promise<{ candidates: ImportCandidate[] }>;
  /** With `withoutProject`, nothing is written to the project, and servers that it restricts arrive off. */
  planImport(
    context: ConfigContext,
    chosen: ImportCandidate[],
    options?: { withoutProject: boolean },
  ): ChangeSet;
  describeCandidate(candidate: ImportCandidate): string;
}
