import { type ReactElement, useMemo } from "react";
import {
  addServers,
  type Blank,
  blanksOf,
  fillBlanks,
  openSnippet,
  typedServer,
} from "../../src/commands/add.ts";
import type { Context } from "../../src/commands/context.ts";
import { describeSurroundings, describeTarget } from "../../src/model/describe.ts";
import type { Field, Values } from "../../src/model/form.ts";
import type { Pasted } from "../../src/model/incoming.ts";
import { unusedName } from "../../src/model/naming.ts";
import { type Line, plural, tildePath, toned } from "../../src/model/text.ts";
import type { RouteOf } from "../../src/store/routes.ts";
import { useHome, useScene } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Consent } from "../parts/MenuPanel.tsx";

const destinationField = (toProject: boolean): Field => ({
  name: "to",
  label: "Save to",
  kind: "choice",
  required: true,
  initial: toProject ? "project" : "user",
  options: [
    { value: "user", label: "your own mcp.json" },
    { value: "project", label: "this project's .pi/mcp.json" },
  ],
});

const FIELDS: Field[] = [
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
    secret: "values",
    help: "NAME=value, separated by spaces; quote a value that has spaces",
  },
  destinationField(false),
];

const useServerNames = (): string[] => useScene(({ state }) => [...state.servers.keys()]);

export function AddForm(): ReactElement {
  const taken = useServerNames();
  return (
    <FormPanel
      title="Add a server"
      body={["Fill this in, or paste what the server's README gives."]}
      fields={FIELDS}
      preview={({ name = "" }) =>
        taken.includes(name.trim())
          ? [[toned("warn", `There is a ${name.trim()} already, which this would replace.`)]]
          : []
      }
      enter="save and connect"
      onSnippet={openSnippet}
      onSubmit={(context, { address = "", name = "", pairs = "", to }) =>
        addServers(context, [typedServer(address, name, pairs)], to === "project")
      }
    />
  );
}

function previewOf({ name, entry, notes }: Pasted): Line[] {
  const server = { raw: entry };
  return [
    [toned("bold", name), "  ", describeTarget(server)],
    ...describeSurroundings(server).map((line) => `  ${line}`),
    ...notes.map((note) => [toned("dim", `  ${note}`)]),
  ];
}

/** VS Code's named inputs are shared between servers. Every other placeholder gets an answer of its own. */
const fieldName = ({ id, placeholder }: Blank, at: number): string =>
  id === placeholder ? id : `${at} ${id}`;

function snippetFields(pasted: Pasted[], existing: string[]): Field[] {
  const taken = [...existing];
  const names = pasted.map(({ name }, at): Field => {
    taken.push(unusedName(name, taken));
    return {
      name: `name ${at}`,
      label: pasted.length > 1 ? `Name for ${name}` : "Name",
      kind: "text",
      required: true,
      initial: taken.at(-1),
    };
  });
  const blanks = pasted.flatMap(({ name, entry }, at) =>
    blanksOf(entry).map(
      (blank): Field => ({
        name: fieldName(blank, at),
        label: pasted.length > 1 ? `${blank.label} for ${name}` : blank.label,
        kind: "text",
        required: true,
        secret: blank.secret,
        help: `In place of ${blank.placeholder}: the value, or a \${VARIABLE} that holds it`,
      }),
    ),
  );
  return [
    ...names,
    ...new Map(blanks.map((field) => [field.name, field])).values(),
    destinationField(pasted.some(({ toProject }) => toProject)),
  ];
}

/** Previews whatever was pasted, and asks for its placeholders. */
export function SnippetForm({ pasted }: RouteOf<"snippet">): ReactElement {
  const taken = useServerNames();
  const form = useMemo(
    () => ({ body: pasted.flatMap(previewOf), fields: snippetFields(pasted, taken) }),
    [pasted, taken],
  );
  const onSubmit = (context: Context, values: Values): Promise<void> => {
    const servers = pasted.map(({ entry }, at) => ({
      name: values[`name ${at}`]?.trim() ?? "",
      entry: fillBlanks(entry, (blank) => values[fieldName(blank, at)] ?? ""),
    }));
    return addServers(context, servers, values.to === "project");
  };
  return (
    <FormPanel
      {...form}
      title={`Add ${plural(pasted.length, "server")}`}
      enter="save and connect"
      onSubmit={onSubmit}
    />
  );
}

export function ReplaceConsent({ servers }: RouteOf<"replace">): ReactElement {
  const body = useScene(({ state }) =>
    servers.map((name) => {
      const server = state.servers.get(name);
      return `${name}  ${server ? describeTarget(server) : "has gone meanwhile"}`;
    }),
  );
  return <Consent title="Replace what has that name now?" body={body} yes="Replace it" />;
}

export function SecretConsent({ path }: RouteOf<"secret">): ReactElement {
  const file = tildePath(path, useHome());
  const body = [
    `${file} is often shared through version control. A \${VARIABLE} in its place keeps the secret out of it.`,
  ];
  return (
    <Consent title="Write a secret into the project's file?" body={body} yes="Write it anyway" />
  );
}
