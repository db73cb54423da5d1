import { ClientRules } from "../../clients/connect/client-rules.ts";
import { neededVariables } from "../../clients/connect/variables.ts";
import type { KnownClient } from "../../clients/table.ts";
import { type Definition, isActive } from "../../config/server.ts";
import { asksFirst } from "../../policy/inspect.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { whyNotStarted, writtenEntry } from "./client-entry.ts";
import type { OwnServer } from "./move-client-servers.ts";

/** A way in which a connected client gets less than all that we have. */
export type Remark =
  | { kind: "unused"; why: string }
  | { kind: "stays"; server: string; why: string }
  | { kind: "unserved" | "refused" | "stripped"; names: string[] };

/** `gone` are our servers that the client had too, until now. */
export function remarksOn(
  manager: Files,
  client: KnownClient,
  own: OwnServer[],
  gone: string[],
): Remark[] {
  const { places } = manager;
  const { canAsk, forwarding, readsMcpJson } = client.wiring;
  const rules = new ClientRules(client, places);
  const why = whyNotStarted(writtenEntry(manager, client), rules);
  if (why) return [{ kind: "unused", why }];
  const ours = manager
    .servers()
    .filter(({ origin }) => !(readsMcpJson && origin.source.isTeamFile));
  const served = rules.narrowed(ours.filter(isActive), true);
  const namesOf = (test: (server: Definition) => boolean): string[] =>
    served.filter(test).map(({ name }) => name);
  const variables = neededVariables(client.wiring, served, places.env);
  const lists = [
    { kind: "unserved", names: namesOf((each) => !gone.includes(each.name) && !isActive(each)) },
    {
      kind: "refused",
      names: canAsk ? [] : namesOf((each) => isActive(each) && asksFirst(each.config.policy)),
    },
    { kind: "stripped", names: forwarding.kind === "nothing" ? variables : [] },
  ] as const;
  return [
    ...own.flatMap(({ candidate, stays }): Remark[] =>
      stays ? [{ kind: "stays", server: candidate.original, why: stays }] : [],
    ),
    ...lists.flatMap(({ kind, names }) => (names.length > 0 ? { kind, names: [...names] } : [])),
  ];
}
