// How the manager answers the questions of adding a server.

import type { PastedServer, SnippetAlternative } from "../../config/incoming.ts";
import { chooseDestination } from "../../config/incoming.ts";
import type { Destination, Server, Source } from "../../config/server.ts";
import type { NewServer } from "../../features/add/add-servers.ts";
import type { AddAnswers, AddQuestion, AddSource, ServerDetails } from "../../features/add/flow.ts";
import { guessName } from "../../features/add/paste/guess-name.ts";
import { findLiteralSecrets } from "../../secrets/mask.ts";
import type { Values } from "../../shared/form.ts";
import { objectOr, omitEmptyValues } from "../../shared/json.ts";
import { createPrompter } from "../../shared/prompter.ts";
import { askYesOrNo, type CommandContext } from "./context.ts";
import { parseTypedAddress, parseTypedPairs } from "./entry-text.ts";
import { FlowForm } from "./flow-form.ts";
import { applyValueEdits } from "./pasted-fields.ts";
import { save } from "./save.ts";
import { getBlankFieldName, getNameFieldName } from "./store/add-screens.ts";

/** A project's files are often shared. True when `value` holds no secret, or the user agrees to write it there. */
export async function confirmSecretInFile(
  context: CommandContext,
  source: Source,
  value: unknown,
): Promise<boolean> {
  if (!source.project || findLiteralSecrets(value).length === 0) return true;

  return askYesOrNo(context, { kind: "secret", path: source.path });
}

/** `pairs` are `NAME=value` words: variables for a command, or headers for a URL. */
export function parseTypedServer(address: string, name: string, pairs: string): NewServer {
  const target = parseTypedAddress(address);
  const field = target.url ? "headers" : "env";
  const entry = omitEmptyValues({
    ...target,
    [field]: { ...objectOr(target.env), ...parseTypedPairs(pairs, "pi") },
  });

  return { name: name.trim() || guessName(entry), entry };
}

async function pickAlternative(
  { ask }: CommandContext,
  alternatives: SnippetAlternative[],
): Promise<SnippetAlternative | undefined> {
  if (alternatives.length === 1) return alternatives[0];

  const answer = await ask({ kind: "alternatives", alternatives });

  return answer && alternatives[Number(answer.value)];
}

async function readDetails(
  form: FlowForm,
  pasted: PastedServer[],
): Promise<ServerDetails | undefined> {
  const values = await form.read({
    kind: "snippet",
    pasted,
    destination: chooseDestination(pasted),
  });
  if (!values) return undefined;

  return {
    destination: values.to as Destination,
    edited: applyValueEdits(pasted, values),
    getName: (_, index) => values[getNameFieldName(index)]?.trim() ?? "",
    getValue: (blank, index) => values[getBlankFieldName(blank, index)] ?? "",
  };
}

function showAddedServers({ manager, closeAll, setUi }: CommandContext, names: string[]): void {
  closeAll("add");
  closeAll("search");
  setUi({ view: "servers", filters: {}, cursors: { servers: names[0] } });

  // A failure to connect shows in the server's row.
  for (const name of names) manager.connect(name).catch(() => {});
}

export async function runAdd(context: CommandContext, source: AddSource): Promise<void> {
  const { addServers } = await import("../../features/add/flow.ts");
  const form = new FlowForm(context);
  let picked: SnippetAlternative | undefined;
  let names: string[] = [];

  const user = createPrompter<AddQuestion, AddAnswers>({
    async "pick-alternative"({ alternatives }) {
      // A snippet's screens take the place of the form that it was pasted into. A search stays behind them.
      context.closeAll("add");
      picked ??= await pickAlternative(context, alternatives);

      return picked;
    },
    "fill-in": ({ servers }) => readDetails(form, servers),
    async "name-taken"({ existing }) {
      const servers = existing.map(({ name }) => name);

      return (await askYesOrNo(context, { kind: "replace", servers })) ? "replace" : "cancel";
    },
    // The form showed what will run, so Enter there was the user's yes.
    confirm({ servers }) {
      names = servers.map(({ name }) => name);

      return true;
    },
    "write-secret": ({ path }) => askYesOrNo(context, { kind: "secret", path }),
  });

  await form.repeatUntilSaved(async () => {
    const changeSet = await addServers(context.manager, source, user);
    const isSaved = changeSet.length > 0 && (await save(context, () => changeSet));
    if (isSaved) showAddedServers(context, names);

    return isSaved;
  });
}

export const openSnippet = (context: CommandContext, text: string): Promise<void> =>
  runAdd(context, { kind: "snippet", text });

/** Leaves the Add form for the registry search. */
export function openSearch({ screen, open }: CommandContext, typed: string = ""): void {
  // A command line or an address may hold a key, so only a plain name is sent to the registry.
  const isPlainName = /^[\w@./-]+$/.test(typed.trim());

  screen?.close();
  open({ kind: "search" }).search(isPlainName ? typed.trim() : "");
}

/** What Enter does in the Add form. A name alone, such as "postgres", is searched for in the registry. */
export async function submitAddForm(context: CommandContext, values: Values): Promise<void> {
  const { address = "", name = "", pairs = "", to } = values;
  const { isRegistrySearchTerm: isNameToFind } = await import(
    "../../features/add/registry/user-registry.ts"
  );

  if (!name && !pairs && isNameToFind(address.trim(), context.manager.places))
    return openSearch(context, address);

  const servers = [parseTypedServer(address, name, pairs)];

  await runAdd(context, { kind: "typed", servers, destination: to as Destination });
}

/** A file's entry would outrank the trial. So the trial is all that this can replace, and its rules are kept. */
export const saveTrial = (context: CommandContext, { name, raw }: Server): Promise<void> =>
  runAdd(context, {
    kind: "typed",
    servers: [{ name, entry: raw }],
    destination: "user",
    replace: true,
  });
