import { type ReactElement, useMemo } from "react";
import { describeSurroundings, describeTarget } from "../../src/config/describe.ts";
import type { Pasted } from "../../src/config/incoming.ts";
import type { Destination } from "../../src/config/server.ts";
import { addServers, type Blank, blanksOf, fillBlanks } from "../../src/hosts/tui/add.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { unusedName } from "../../src/shared/naming.ts";
import { type Line, plural, toned } from "../../src/shared/text.ts";
import { FormPanel } from "../parts/FormPanel.tsx";

import { destinationField, useServerNames } from "./AddForm.tsx";

export function previewOf({ name, entry, notes, warnings = [] }: Pasted): Line[] {
  const server = { raw: entry };
  return [
    [toned("bold", name), "  ", describeTarget(server)],
    ...warnings.map((warning) => [toned("warn", `  ${warning}`)]),
    ...describeSurroundings(server).map((line) => `  ${line}`),
    ...notes.map((note) => [toned("dim", `  ${note}`)]),
  ];
}

/** VS Code's named inputs are shared between servers. Every other placeholder gets an answer of its own. */
const fieldName = ({ id, isInput }: Blank, at: number): string => (isInput ? id : `${at} ${id}`);

function helpFor({ description, shown, choices }: Blank): string | undefined {
  if (choices) return description;
  const about = description ?? (shown && `In place of ${shown}`);
  return `${about ? `${about.replace(/\.$/, "")}: the` : "The"} value, or a \${VARIABLE} that holds it`;
}

export const blankField = (blank: Blank, name: string): Field => ({
  name,
  label: blank.label,
  kind: blank.choices ? "choice" : "text",
  required: blank.required,
  secret: blank.secret,
  initial: blank.default,
  help: helpFor(blank),
  ...(blank.choices && { options: blank.choices.map((value) => ({ value, label: value })) }),
});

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
  const blanks = pasted.flatMap((server, at) =>
    blanksOf(server).map((blank) => ({
      ...blankField(blank, fieldName(blank, at)),
      ...(pasted.length > 1 && { label: `${blank.label} for ${server.name}` }),
    })),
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
    const servers = pasted.map((server, at) => ({
      name: values[`name ${at}`]?.trim() ?? "",
      ...fillBlanks(server, (blank) => values[fieldName(blank, at)] ?? ""),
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
