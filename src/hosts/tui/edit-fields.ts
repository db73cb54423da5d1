import { readMaskedPairs, readWrittenTimeout } from "../../config/entry-form.ts";
import type { Server, ServerConfig, Source } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { refuseLink } from "../../features/add/link.ts";
import { MASK, maskJson } from "../../secrets/mask.ts";
import { isSecretPlace } from "../../secrets/secret-names.ts";
import type { Field } from "../../shared/form.ts";
import type { Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { joinCommandLine } from "../../shared/shell-quote.ts";
import { escapeTypedValue, parseTypedPairs } from "./entry-text.ts";
import {
  type CommandWords,
  createCommandPatches,
  maskCommandWords,
  restoreUrlSecrets,
} from "./masked-edits.ts";

/** A field of the Edit form, and the patches that a new value of it makes. */
export type EditField = Field & { toPatches(value: string): Patch[] };

type PairGroup = "env" | "headers";

/** An empty value removes the field. */
const setOrRemove = (path: string[], value: string): Patch[] => [
  { path, value: value === "" ? undefined : value },
];

/** The form's name for the field of a variable or a header. */
export const namePairField = (key: string): string => `pair ${key}`;

export function createAddressField(target: CommandWords | { url: string }): EditField {
  const field = { name: "address", kind: "text", required: true, secret: "values" } as const;

  if ("command" in target)
    return {
      ...field,
      label: "Command",
      initial: joinCommandLine(maskCommandWords(target)),
      toPatches: (line) => createCommandPatches(target, line),
    };

  return {
    ...field,
    label: "URL",
    initial: maskJson(target.url),
    toPatches(url) {
      refuseLink(url);

      return setOrRemove(["url"], restoreUrlSecrets(target.url, url));
    },
  };
}

/** `initial` is masked. */
export function createPairField(
  dialect: Source["dialect"],
  group: PairGroup,
  key: string,
  initial: string,
): EditField {
  // If escaping would change the value that is shown, the user is editing the file's own syntax.
  const isPlainText = escapeTypedValue(initial, dialect) === initial;

  return {
    name: namePairField(key),
    label: key,
    kind: "text",
    initial,
    help: "Ctrl+U clears it, and an empty one is removed",
    secret: isSecretPlace([group, key]) || initial.includes(MASK) ? true : "values",
    toPatches: (value) =>
      setOrRemove([group, key], isPlainText ? escapeTypedValue(value, dialect) : value),
  };
}

/** A field for each variable or header, one for a variable that is missing, and one to add more. */
function createPairFields(server: Server, group: PairGroup): EditField[] {
  const pairs = readMaskedPairs(server, group);
  const { dialect } = server.origin.source;
  const fields = Object.entries(pairs).map(([key, value]) =>
    createPairField(dialect, group, key, value),
  );

  const missing = getStateProblem(server.state)?.missingVariable;
  if (missing && !(missing in pairs))
    fields.push({
      ...createPairField(dialect, group, missing, ""),
      help: "The value, a ${VARIABLE} or a !command",
      required: true,
      secret: true,
    });

  fields.push({
    name: "more",
    label: group === "env" ? "More variables" : "More headers",
    kind: "text",
    initial: "",
    help: "NAME=value, separated by spaces",
    secret: "values",
    toPatches(line) {
      const added = parseTypedPairs(line, dialect);

      return Object.entries(added).map(([key, value]) => ({ path: [group, key], value }));
    },
  });

  return fields;
}

/** A field for the entry's text setting of this name. */
export function createTextField(
  name: string,
  label: string,
  initial: string | undefined,
): EditField {
  return { name, label, kind: "text", initial, toPatches: (value) => setOrRemove([name], value) };
}

function createTimeoutField(server: Server, config: ServerConfig): EditField {
  return {
    name: "timeout",
    label: "Timeout",
    kind: "number",
    initial: readWrittenTimeout(server, config),
    help: "Seconds",
    bounds: { minimum: 0 },
    toPatches: (value) => [
      { path: ["timeout"], value: Number(value) || undefined },
      { path: ["requestTimeoutMs"] },
    ],
  };
}

/** The fields of the Edit form, with secrets masked. */
export function listEditFields(server: Server, config: ServerConfig): EditField[] {
  const { target, description } = config;

  return [
    // The name is not part of the entry. `saveEdit` renames the server.
    {
      name: "name",
      label: "Name",
      kind: "text",
      initial: server.name,
      required: true,
      toPatches: () => [],
    },
    createAddressField(target),
    ...createPairFields(server, target.kind === "stdio" ? "env" : "headers"),
    ...(target.kind === "stdio" ? [createTextField("cwd", "Folder", target.cwd)] : []),
    {
      ...createTextField("description", "Description", description),
      help: "Tells the model what the server is for",
    },
    createTimeoutField(server, config),
  ];
}

/** A field that the user didn't change makes no patch. */
export function createFieldPatches(
  { initial = "", toPatches }: EditField,
  value: string | undefined,
): Patch[] {
  if (value === initial) return [];

  const patches = toPatches(value ?? "");

  // Even one bullet that is left of a partly deleted mask must not be saved over the secret.
  const forbidden = initial.includes(MASK) ? MASK.charAt(0) : MASK;
  if (JSON.stringify(patches).includes(forbidden))
    throw new Failure(
      `A value that you changed still holds ${MASK}`,
      "Type its hidden part again.",
    );

  return patches;
}
