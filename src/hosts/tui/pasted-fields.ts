// No rule finds every placeholder. So the preview of a paste lets the user edit each of its values.
import type { PastedServer } from "../../config/incoming.ts";
import { findValuesWithBlanks } from "../../features/add/paste/placeholders.ts";
import { findLiteralSecrets, MASK, maskJson } from "../../secrets/mask.ts";
import type { Values } from "../../shared/form.ts";
import { arrayOr, getOwn, mapValues, objectOr, stringOr } from "../../shared/json.ts";
import { patchObject } from "../../shared/patch-object.ts";
import { toPrintable } from "../../shared/text.ts";
import {
  createAddressField,
  createFieldPatches,
  createPairField,
  createTextField,
  type EditField,
} from "./edit-fields.ts";

/** A value that is merely unknown is shown, since the user must see whether it is the README's example. */
function maskIfSecret(group: string, key: string, value: string): string {
  const pair = { [group]: { [key]: value } };
  const isSecret = findLiteralSecrets(pair, ["named", "shape", "header"]).length > 0;

  return isSecret ? (maskJson(pair)[group]?.[key] ?? MASK) : value;
}

/** A value that is only a placeholder has a field already. */
function listPairFields(server: PastedServer, group: "env" | "headers"): EditField[] {
  const pairs = mapValues(objectOr(server.entry[group]), String);
  const blankKeys = findValuesWithBlanks(server)
    .filter(({ path }) => path[0] === group)
    .filter(({ value, blanks }) => value.replace(/^Bearer /, "") === blanks[0]?.text)
    .map(({ path }) => path[1]);

  return Object.entries(pairs)
    .filter(([key]) => !blankKeys.includes(key))
    .map(([key, value]) => createPairField("pi", group, key, maskIfSecret(group, key, value)));
}

/** An entry from the registry declares all that there is to fill in, and has no such fields. */
export function listValueFields(server: PastedServer, serverIndex: number): EditField[] {
  const { command, args, url, cwd, envFile } = server.entry;
  if (server.declaresInputs) return [];

  const fields = [
    createAddressField(
      url ? { url: String(url) } : { command: String(command), args: arrayOr(args).map(String) },
    ),
    ...listPairFields(server, url ? "headers" : "env"),
    ...(cwd ? [createTextField("cwd", "Folder", stringOr(cwd))] : []),
    ...(envFile ? [createTextField("envFile", "Variables file", stringOr(envFile))] : []),
  ];

  return fields.map((field) => ({
    ...field,
    name: `value ${serverIndex} ${field.name}`,
    label: toPrintable(field.label),
  }));
}

/** Throws when an edit can't be read. A field that isn't in `values` is unchanged. */
export function applyValueEdits(servers: PastedServer[], values: Values): PastedServer[] {
  return servers.map((server, index) => {
    const patches = listValueFields(server, index).flatMap((field) =>
      createFieldPatches(field, getOwn(values, field.name) ?? field.initial),
    );
    if (patches.length === 0) return server;

    const blanks = findValuesWithBlanks(server).flatMap((value) => value.blanks);

    return {
      ...server,
      entry: patchObject(server.entry, patches),
      knownPlaceholders: blanks.map(({ text }) => text),
    };
  });
}

/** For the preview. While a quote is still open, it shows what was pasted. */
export function tryValueEdits(servers: PastedServer[], values: Values): PastedServer[] {
  try {
    return applyValueEdits(servers, values);
  } catch {
    return servers;
  }
}
