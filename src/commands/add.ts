import { guessName } from "../config/import/guess-name.ts";
import { type Blank, blanksOf, fillBlanks } from "../config/import/placeholders.ts";
import { type Pasted, parseSnippet } from "../config/import/snippet.ts";
import { type NewServer, reviewEntry } from "../manager/editor.ts";
import { describeSurroundings, describeTarget } from "../model/describe.ts";
import { consent } from "../model/dialog.ts";
import { type Field, refilled, type Values } from "../model/form.ts";
import { compact, type JsonObject } from "../model/json.ts";
import { literalSecrets } from "../model/mask.ts";
import { namespaceOf, unusedName } from "../model/naming.ts";
import { errorFrom, Failure } from "../model/problem.ts";
import type { Source } from "../model/server.ts";
import { type Line, plural, toned } from "../model/text.ts";
import type { Context } from "./context.ts";
import { addressFrom, pairsFrom } from "./entry-text.ts";
import { saveForm } from "./save.ts";

function destinationField(toProject: boolean): Field {
  const options = [
    { value: "user", label: "your own mcp.json" },
    { value: "project", label: "this project's .pi/mcp.json" },
  ];
  return {
    name: "to",
    label: "Save to",
    kind: "choice",
    required: true,
    options,
    initial: toProject ? "project" : "user",
  };
}

const destination = ({ manager }: Context, values: Values): Source =>
  manager.targets[values.to === "project" ? "project" : "user"];

/** A project's files are usually committed. True when the user accepts that, or there is no secret. */
export async function acceptsSecretIn(
  { ask }: Context,
  source: Source,
  value: unknown,
): Promise<boolean> {
  if (!source.project || literalSecrets(value).length === 0) return true;
  const body = [
    `${source.path} is often shared through version control. A \${VARIABLE} in its place keeps the secret out of it.`,
  ];
  return (
    (await ask(consent("Write a secret into the project's file?", body, "Write it anyway")))
      ?.value === "yes"
  );
}

/** Saves what a form made, after the questions that it raises. False when the form should come back. */
async function commit(context: Context, servers: NewServer[], source: Source): Promise<boolean> {
  const { manager, ask } = context;
  const entries = servers.map(({ entry }) => entry);
  if (!(await acceptsSecretIn(context, source, entries))) return false;
  const replaced = manager
    .servers()
    .filter(({ name }) => servers.some((server) => server.name === name));
  const replace = replaced.length > 0;
  const body = replaced.map((server) => `${server.name}  ${describeTarget(server)}`);
  if (
    replace &&
    (await ask(consent("Replace what has that name now?", body, "Replace it")))?.value !== "yes"
  )
    return false;
  if (!(await saveForm(context, (editor) => editor.add(servers, { to: source, replace }))))
    return false;
  context.set({ view: "servers", filters: {}, cursors: { servers: servers[0]?.name } });
  for (const { name } of servers) manager.connect(name).catch(() => {});
  return true;
}

function review(servers: NewServer[], source: Source): void {
  for (const server of servers) reviewEntry(server, source);
  if (new Set(servers.map(({ name }) => namespaceOf(name))).size < servers.length)
    throw new Failure("Two servers have one name", "Change one.");
}

function previewOf({ name, entry, notes }: Pasted): Line[] {
  const server = { raw: entry };
  return [
    [toned("bold", name), "  ", describeTarget(server)],
    ...describeSurroundings(server).map((line) => `  ${line}`),
    ...notes.map((note) => [toned("dim", `  ${note}`)]),
  ];
}

/** Previews whatever was pasted, asks for its placeholders, and saves on Enter. */
export async function addSnippet(context: Context, text: string, typed?: Values): Promise<void> {
  const pasted = parseSnippet(text, context.manager.places);
  const taken = [...context.state.servers.keys()];
  const nameOf = ({ id, placeholder }: Blank, at: number): string =>
    id === placeholder ? id : `${at} ${id}`;
  const blanks = pasted.flatMap(({ name, entry }, at) =>
    blanksOf(entry).map(
      (blank): Field => ({
        name: nameOf(blank, at),
        label: pasted.length > 1 ? `${blank.label} for ${name}` : blank.label,
        kind: "text",
        required: true,
        secret: blank.secret,
        help: `In place of ${blank.placeholder}: the value, or a \${VARIABLE} that holds it`,
      }),
    ),
  );
  const fields: Field[] = [
    ...pasted.map(({ name }, at): Field => {
      taken.push(unusedName(name, taken));
      return {
        name: `name ${at}`,
        label: pasted.length > 1 ? `Name for ${name}` : "Name",
        kind: "text",
        required: true,
        initial: taken.at(-1),
      };
    }),
    ...new Map(blanks.map((field) => [field.name, field])).values(),
    destinationField(pasted.some(({ toProject }) => toProject)),
  ];
  const build = (values: Values): NewServer[] =>
    pasted.map(({ entry }, at) => ({
      name: values[`name ${at}`]?.trim() ?? "",
      entry: fillBlanks(entry, (blank) => values[nameOf(blank, at)] ?? ""),
    }));
  const answer = await context.ask({
    kind: "form",
    title: `Add ${plural(pasted.length, "server")}`,
    body: pasted.flatMap(previewOf),
    fields: refilled(fields, typed),
    enter: "save and connect",
    check: (values) => errorFrom(() => review(build(values), destination(context, values))),
  });
  if (answer && !(await commit(context, build(answer.values), destination(context, answer.values))))
    return addSnippet(context, text, answer.values);
}

function fromForm({ address = "", name = "", pairs = "" }: Values): NewServer {
  const where = addressFrom(address);
  const entry: JsonObject = compact({
    ...where,
    [where.url ? "headers" : "env"]: pairsFrom(pairs, "pi"),
  });
  return { name: name.trim() || guessName(entry), entry };
}

export async function addByForm(context: Context, typed?: Values): Promise<void> {
  const fields: Field[] = [
    {
      name: "address",
      label: "Command or URL",
      kind: "text",
      required: true,
      help: "Such as npx -y some-server, or https://example.com/mcp",
    },
    {
      name: "name",
      label: "Name",
      kind: "text",
      help: "Leave it empty to take one from the command or URL",
    },
    {
      name: "pairs",
      label: "Variables or headers",
      kind: "text",
      help: "NAME=value, separated by spaces; quote a value that has spaces",
    },
    destinationField(false),
  ];
  const answer = await context.ask({
    kind: "form",
    title: "Add a server",
    body: ["Fill this in, or paste what the server's README gives."],
    fields: refilled(fields, typed),
    enter: "save and connect",
    takesSnippet: true,
    check: (values) => errorFrom(() => review([fromForm(values)], destination(context, values))),
  });
  if (answer?.key === "paste") return addSnippet(context, answer.value);
  if (
    answer &&
    !(await commit(context, [fromForm(answer.values)], destination(context, answer.values)))
  )
    return addByForm(context, answer.values);
}
