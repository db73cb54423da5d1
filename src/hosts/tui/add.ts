import type { Destination, Source } from "../../config/server.ts";
import { type NewServer, readyFor, reviewEntry } from "../../features/add/add-servers.ts";
import { guessName } from "../../features/add/paste/guess-name.ts";
import { parseSnippet } from "../../features/add/paste/snippet.ts";
import { literalSecrets } from "../../secrets/mask.ts";
import { compact, objectOr } from "../../shared/json.ts";
import { namespaceOf } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";
import { agrees, type Context } from "./context.ts";
import { addressFrom, pairsFrom } from "./entry-text.ts";
import { save } from "./save.ts";

export { fillBlanks } from "../../features/add/paste/answers.ts";
export { type Blank, blanksOf } from "../../features/add/paste/placeholders.ts";

/** A project's files are usually committed. True when the user accepts that, or there is no secret. */
export async function acceptsSecretIn(
  context: Context,
  source: Source,
  value: unknown,
): Promise<boolean> {
  return (
    !source.project ||
    literalSecrets(value).length === 0 ||
    agrees(context, { kind: "secret", path: source.path })
  );
}

/** Shows what was pasted, in place of the form that it was pasted into. */
export function openSnippet({ manager, screen, open }: Context, text: string): void {
  const alternatives = parseSnippet(text, manager.places);
  const [pasted = []] = alternatives;
  screen?.close();
  open(
    alternatives.length > 1 ? { kind: "alternatives", alternatives } : { kind: "snippet", pasted },
  );
}

export function openSearch({ screen, open }: Context, query: string): void {
  screen?.close();
  open({ kind: "search" }).search(query);
}

/** `pairs` are `NAME=value` words: variables for a command, or headers for a URL. */
export function typedServer(address: string, name: string, pairs: string): NewServer {
  const where = addressFrom(address);
  const field = where.url ? "headers" : "env";
  const entry = compact({
    ...where,
    [field]: { ...objectOr(where.env), ...pairsFrom(pairs, "pi") },
  });
  return { name: name.trim() || guessName(entry), entry };
}

/** Saves what a form made, after the questions that it raises, and only then closes the form. */
export async function addServers(
  context: Context,
  servers: NewServer[],
  destination: Destination,
): Promise<void> {
  const { manager, screen, set } = context;
  const to = manager.targets[destination];
  for (const server of servers) reviewEntry(server, manager.targets.user);
  if (new Set(servers.map(({ name }) => namespaceOf(name))).size < servers.length)
    throw new Failure("Two servers have one name", "Change one.");
  if (
    !(await acceptsSecretIn(
      context,
      to,
      servers.map((server) => readyFor(to, manager.targets, server).entry),
    ))
  )
    return;
  const taken = servers
    .map(({ name }) => name)
    .filter((name) => manager.store.getState().servers.has(name));
  const replace = taken.length > 0;
  if (replace && !(await agrees(context, { kind: "replace", servers: taken }))) return;
  if (!(await save(context, (editor) => editor.add(servers, { to, replace })))) return;
  screen?.close();
  // A search that led here is over too.
  context.closeAll("search");
  set({ view: "servers", filters: {}, cursors: { servers: servers[0]?.name } });
  for (const { name } of servers) manager.connect(name).catch(() => {});
}
