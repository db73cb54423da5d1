import type { KnownClient } from "../../clients/client.ts";
import { ClientRules } from "../../clients/connect/client-rules.ts";
import { listNeededVariables } from "../../clients/connect/variables.ts";
import { type Definition, isActive } from "../../config/server.ts";
import { asksFirst } from "../../policy/inspect.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { explainUnusedEntry, readOurEntry } from "./client-entry.ts";
import type { ClientServer } from "./move-client-servers.ts";
import type { MoveObstacle } from "./move-obstacles.ts";

type NameListKind = "not-served" | "cannot-ask" | "missing-variables";

/** Something that a connected client doesn't get from us. */
export type Remark =
  | { kind: "entry-unused"; reason: string }
  | { kind: "not-moved"; clientId: string; server: string; obstacle: MoveObstacle }
  | { kind: NameListKind; names: string[] };

const remarkOnNames = (kind: NameListKind, names: string[]): Remark[] =>
  names.length > 0 ? [{ kind, names }] : [];

const listNames = (servers: Definition[]): string[] => servers.map(({ name }) => name);

/** `movedNames` are the servers that this change removes from the client. */
export function listConnectRemarks(
  context: ConfigContext,
  client: KnownClient,
  clientServers: ClientServer[],
  movedNames: string[],
): Remark[] {
  const { places } = context;
  const { canAsk, forwarding, readsMcpJson } = client.connectFormat;
  const rules = new ClientRules(client, places);

  const reason = explainUnusedEntry(readOurEntry(context, client), rules);
  if (reason) return [{ kind: "entry-unused", reason }];

  const notMoved = clientServers.flatMap(({ candidate, obstacle }): Remark[] =>
    obstacle
      ? [{ kind: "not-moved", clientId: client.id, server: candidate.original, obstacle }]
      : [],
  );

  const ours = context
    .servers()
    .filter(({ origin }) => !(readsMcpJson && origin.source.isTeamFile));
  const served = rules.restrictServers(ours.filter(isActive), true);

  const notServed = served.filter(
    (server) => !movedNames.includes(server.name) && !isActive(server),
  );
  const asking = served.filter((server) => isActive(server) && asksFirst(server.config.policy));
  const variables = listNeededVariables(client.connectFormat, served, places.env);

  return [
    ...notMoved,
    ...remarkOnNames("not-served", listNames(notServed)),
    ...remarkOnNames("cannot-ask", canAsk ? [] : listNames(asking)),
    ...remarkOnNames("missing-variables", forwarding.kind === "nothing" ? variables : []),
  ];
}
