// What the screens for adding a server show.

import { describeTarget, describeTargetDetails } from "../../../config/describe.ts";
import type { PastedServer, SnippetAlternative } from "../../../config/incoming.ts";
import { type Blank, listBlanks } from "../../../features/add/paste/placeholders.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import type { Option } from "../../../shared/dialog.ts";
import type { Field } from "../../../shared/form.ts";
import { findUnusedName } from "../../../shared/naming.ts";
import { type Line, toPrintable, withTone } from "../../../shared/text.ts";
import { listValueFields } from "../pasted-fields.ts";

export const selectTakenNames = ({ servers }: ManagerState): string[] => [...servers.keys()];

export function selectReplacedServers({ servers }: ManagerState, names: string[]): Line[] {
  return names.map((name) => {
    const server = servers.get(name);

    return `${name}  ${server ? describeTarget(server) : "has gone meanwhile"}`;
  });
}

export function previewPasted({ name, entry, notes, warnings = [] }: PastedServer): Line[] {
  const server = { raw: entry };

  return [
    [withTone("bold", name), "  ", describeTarget(server)],
    ...warnings.map((warning) => [withTone("warn", `  ${warning}`)]),
    ...describeTargetDetails(server).map((line) => `  ${line}`),
    ...notes.map((note) => [withTone("dim", `  ${note}`)]),
  ];
}

export function previewAlternative(servers: SnippetAlternative, takenNames: string[]): Line[] {
  return servers.flatMap((server) => {
    const warning = [withTone("warn", `There is a ${server.name} already.`)];
    const lines = previewPasted(server);

    return takenNames.includes(server.name) ? [warning, ...lines] : lines;
  });
}

/** An option's value is the index of its alternative. */
export function listAlternativeOptions(alternatives: SnippetAlternative[]): Option[] {
  return alternatives.map((servers, index) => ({
    value: String(index),
    label: servers.map(({ name }) => name).join(", "),
    detail: servers.map(({ entry }) => describeTarget({ raw: entry })).join(" · "),
  }));
}

export const getNameFieldName = (serverIndex: number): string => `name ${serverIndex}`;

/** VS Code's named inputs are shared between servers. Every other placeholder gets a field of its own. */
export const getBlankFieldName = ({ id, isInput }: Blank, serverIndex: number): string =>
  isInput ? id : `${serverIndex} ${id}`;

function describeBlankHelp({ description, shown, choices }: Blank): string | undefined {
  if (choices) return description;

  const purpose = description ?? (shown && `In place of ${shown}`);
  const hint = "value, or a ${VARIABLE} that holds it";

  return purpose ? `${purpose.replace(/\.$/, "")}: the ${hint}` : `The ${hint}`;
}

function describeEmptyBlank({ shown, required, serverDefault }: Blank): string {
  if (serverDefault) return `optional, ${serverDefault} by default`;

  return toPrintable(shown || (required ? "to fill in" : "optional"));
}

export function createBlankField(blank: Blank, name: string): Field {
  const field: Field = {
    name,
    label: blank.label,
    kind: "text",
    required: blank.required,
    secret: blank.secret,
    initial: blank.default,
    help: describeBlankHelp(blank),
    placeholder: describeEmptyBlank(blank),
  };
  if (!blank.choices) return field;

  const options = blank.choices.map((value) => ({ value, label: value }));

  return { ...field, kind: "choice", options };
}

/** Each starts with a name that is free, such as "notes-2". */
function listNameFields(servers: PastedServer[], takenNames: string[]): Field[] {
  const taken = [...takenNames];

  return servers.map(({ name }, index) => {
    const initial = findUnusedName(name, taken);
    taken.push(initial);

    return {
      name: getNameFieldName(index),
      label: servers.length > 1 ? `Name for ${name}` : "Name",
      kind: "text",
      required: true,
      initial,
    };
  });
}

function listBlankFields(servers: PastedServer[]): Field[] {
  const fields = new Map<string, Field>();

  for (const [index, server] of servers.entries()) {
    for (const blank of listBlanks(server)) {
      const field = createBlankField(blank, getBlankFieldName(blank, index));
      const label = servers.length > 1 ? `${blank.label} for ${server.name}` : blank.label;

      fields.set(field.name, { ...field, label });
    }
  }

  return [...fields.values()];
}

export function listSnippetFields(servers: PastedServer[], takenNames: string[]): Field[] {
  return [...listNameFields(servers, takenNames), ...listBlankFields(servers)];
}

/** The fields for the values that seem to be filled in already. */
export function listFilledFields(servers: PastedServer[]): Field[] {
  return servers.flatMap((server, index) =>
    listValueFields(server, index).map((field) =>
      servers.length > 1 ? { ...field, label: `${field.label} for ${server.name}` } : field,
    ),
  );
}
