import { type ReactElement, useMemo } from "react";
import { addServers, type Blank, blanksOf, fillBlanks } from "../../src/commands/add.ts";
import type { Context } from "../../src/commands/context.ts";
import { describeSurroundings, describeTarget } from "../../src/model/describe.ts";
import type { Field, Values } from "../../src/model/form.ts";
import type { Pasted } from "../../src/model/incoming.ts";
import { unusedName } from "../../src/model/naming.ts";
import type { Destination } from "../../src/model/server.ts";
import { type Line, plural, toned } from "../../src/model/text.ts";
import type { RouteOf } from "../../src/store/routes.ts";
import { FormPanel } from "../parts/FormPanel.tsx";

import { destinationField, useServerNames } from "./AddForm.tsx";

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
      secrets: blanksOf(entry).flatMap(
        (blank) => (blank.secret && values[fieldName(blank, at)]) || [],
      ),
    }));
    return addServers(context, servers, values.to as Destination);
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
