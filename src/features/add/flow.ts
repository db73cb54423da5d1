// Adding servers in any host: typed, pasted, or installed from the registry.

import { addNotes, type ChangeSet } from "../../changes/change-set.ts";
import type { PastedServer, SnippetAlternative } from "../../config/incoming.ts";
import type { Listing } from "../../config/registry-listing.ts";
import type { Destination, Server } from "../../config/server.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { maskText } from "../../secrets/mask.ts";
import { toNamespace } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";
import type { Handlers, Prompter } from "../../shared/prompter.ts";
import { type NewServer, planAdd, prepareEntry, reviewEntry } from "./add-servers.ts";
import { anchorPaths } from "./anchor-paths.ts";
import { fillBlanks } from "./paste/answers.ts";
import type { Blank } from "./paste/placeholders.ts";
import { parseSnippet } from "./paste/snippet.ts";
import { findProjectSecret, type SecretQuestion } from "./project-secret.ts";
import { listInstallChoices } from "./registry/install.ts";
import { getUserRegistry } from "./registry/user-registry.ts";

export interface SaveChoice {
  destination: Destination;
  /** The user has said already that an entry of the same name may be overwritten. */
  replace?: boolean | undefined;
}

type TypedServers = { servers: NewServer[] } & SaveChoice;

type UnfinishedSource = { kind: "snippet"; text: string } | { kind: "registry"; listing: Listing };

export type AddSource = ({ kind: "typed" } & TypedServers) | UnfinishedSource;

/** What a snippet or a registry's entry leaves to the user. `index` is the server's place in the question. */
export interface ServerDetails extends SaveChoice {
  /** The servers with the user's edits, if there are any. */
  edited?: PastedServer[] | undefined;
  getName(server: PastedServer, index: number): string;
  getValue(blank: Blank, index: number): string;
}

export type AddQuestion =
  | { kind: "pick-alternative"; alternatives: SnippetAlternative[] }
  | { kind: "fill-in"; servers: PastedServer[] }
  | { kind: "name-taken"; existing: Server[] }
  /** The entries as they will be written, and the servers whose place they take. */
  | { kind: "confirm"; servers: NewServer[]; existing: Server[] }
  | SecretQuestion;

/** Undefined, false and "cancel" end the flow with no change. */
export interface AddAnswers {
  "pick-alternative": SnippetAlternative | undefined;
  "fill-in": ServerDetails | undefined;
  /** "add-over" may cover an entry in another file, but overwrites none. */
  "name-taken": "replace" | "add-over" | "cancel";
  confirm: boolean;
  "write-secret": boolean;
}

export type AddPrompter = Prompter<AddQuestion, AddAnswers>;
export type AddHandlers = Handlers<AddQuestion, AddAnswers>;

function listAlternatives(context: ConfigContext, source: UnfinishedSource): SnippetAlternative[] {
  if (source.kind === "snippet") return parseSnippet(source.text, context.places);

  const { address } = getUserRegistry(context);

  return listInstallChoices(source.listing, address, context.places).map((server) => [server]);
}

async function completeServers(
  context: ConfigContext,
  source: UnfinishedSource,
  user: AddPrompter,
): Promise<TypedServers | undefined> {
  const alternatives = listAlternatives(context, source);
  const picked = await user.ask({ kind: "pick-alternative", alternatives });
  if (!picked) return undefined;

  const details = await user.ask({ kind: "fill-in", servers: picked });
  if (!details) return undefined;

  const servers = (details.edited ?? picked).map((server, index) => ({
    name: details.getName(server, index),
    ...fillBlanks(server, (blank) => details.getValue(blank, index)),
  }));

  return { servers, destination: details.destination, replace: details.replace };
}

/** `my-db` and `my_db` count as one name, since their tools would get the same prefix. */
function refuseRepeatedNames(servers: NewServer[]): void {
  const groups = Map.groupBy(servers, ({ name }) => toNamespace(name));
  const repeated = [...groups.values()].find((group) => group.length > 1)?.[0];

  if (repeated)
    throw new Failure(`Two of the servers are named "${repeated.name}"`, "Rename one of them.");
}

function anchorForUserFile(
  { places, store }: ConfigContext,
  { servers, destination }: TypedServers,
): { newServers: NewServer[]; notes: string[] } {
  if (destination !== "user") return { newServers: servers, notes: [] };

  const notes: string[] = [];
  const newServers = servers.map((server) => {
    const { entry, anchored } = anchorPaths(
      server.entry,
      places.cwd,
      store.getState().trust.trusted,
    );
    if (anchored.length > 0)
      notes.push(
        maskText(
          `So that ${server.name} starts in any folder, the full path is saved for ${anchored.join(", ")}.`,
        ),
      );

    return { ...server, entry };
  });

  return { newServers, notes };
}

export async function addServers(
  context: ConfigContext,
  source: AddSource,
  user: AddPrompter,
): Promise<ChangeSet> {
  const request = source.kind === "typed" ? source : await completeServers(context, source, user);
  if (!request) return [];

  const { targets, store } = context;
  const to = targets[request.destination];
  const { newServers, notes } = anchorForUserFile(context, request);
  const servers = newServers.map((server) => ({
    name: server.name,
    entry: prepareEntry(to, targets, server).entry,
  }));

  // An entry that can't be saved is refused before any further question.
  for (const server of servers) reviewEntry(server, to);
  refuseRepeatedNames(servers);

  const existing = servers.flatMap(({ name }) => store.getState().servers.get(name) ?? []);
  let replace = request.replace ?? false;

  if (existing.length > 0 && !replace) {
    const answer = await user.ask({ kind: "name-taken", existing });
    if (answer === "cancel") return [];

    replace = answer === "replace";
  }

  if (!(await user.ask({ kind: "confirm", servers, existing }))) return [];

  const secretQuestion = findProjectSecret(servers, to);
  if (secretQuestion && !(await user.ask(secretQuestion))) return [];

  return addNotes(planAdd(context, newServers, { to, replace }), () => notes);
}
