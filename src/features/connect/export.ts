// Prints servers in another client's format. Nothing is saved.
import { hasUnextractableSecret } from "../../changes/extract-secrets.ts";
import type { KnownClient } from "../../clients/client.ts";
import { ClientFiles } from "../../clients/read/client-files.ts";
import { ClientDraft, joinListPatches } from "../../clients/write/client-draft.ts";
import { isActive } from "../../config/server.ts";
import { PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { getFileFormat } from "../../config/text/formats.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { isValid, type RebuiltServer, ServerRebuilder } from "./rebuild.ts";

export interface Exported {
  /** For the client's file of servers. Empty when no server can be written. */
  text: string;
  /** For a client that keeps its rules in another file. */
  rules: { path: string; text: string } | undefined;
  notes: string[];
  isComplete: boolean;
}

export const describeProblems = (
  client: KnownClient,
  { name, problems }: RebuiltServer,
): string[] => problems.map((problem) => `${name}: in ${client.name}, ${problem}.`);

export const describeLostRules = (
  client: KnownClient,
  { name, lostRules }: RebuiltServer,
): string[] => lostRules.map((rule) => `${name}: ${client.name} has no place for ${rule}.`);

const describeKeys = ({ name, keyNames, patches }: RebuiltServer): string[] =>
  patches && keyNames.length > 0
    ? [`${name}: no key is printed, so the client needs a value for ${keyNames.join(", ")}.`]
    : [];

/** With no `names`, it takes every server that is in use here. */
export function exportServers(
  context: ConfigContext,
  client: KnownClient,
  names: string[],
): Exported {
  const { places } = context;
  const draft = new ClientDraft(client, places, new ClientFiles(true));
  const rebuilder = new ServerRebuilder(context, client, draft, {
    profile: places.env[PROFILE_VARIABLE],
  });

  const chosen =
    names.length > 0
      ? [...new Set(names)].map((name) => context.server(name))
      : context.servers().filter(isActive);
  const notes: string[] = [];
  const servers: RebuiltServer[] = [];

  for (const { name } of chosen) {
    const server = rebuilder.findServer(name);

    if (!isValid(server))
      notes.push(`${name} is left out: see \`mcp-manager list --cached\` for what is wrong.`);
    else if (hasUnextractableSecret(server.raw))
      notes.push(
        `${name} is left out, as it holds a secret. Put a \${VARIABLE} in its place first.`,
      );
    else servers.push(rebuilder.rebuild(server));
  }

  const printFile = (path: string): string => {
    const patches = servers.flatMap(({ patches }) => patches?.get(path) ?? []);

    return getFileFormat(path).patch("", joinListPatches(patches), path).trimEnd();
  };

  const rulesText = draft.rulesPath === draft.serversPath ? "" : printFile(draft.rulesPath);

  return {
    text: printFile(draft.serversPath),
    rules: rulesText ? { path: draft.rulesPath, text: rulesText } : undefined,
    notes: [
      ...notes,
      ...servers.flatMap((server) => [
        ...describeLostRules(client, server),
        ...describeProblems(client, server),
        ...describeKeys(server),
      ]),
    ],
    isComplete: notes.length === 0 && servers.every(({ patches }) => patches),
  };
}
