import { stowSecrets } from "../../changes/extract-secrets.ts";
import { commandLine } from "../../config/describe.ts";
import { readEntry } from "../../config/entry.ts";
import type { Server, ServerConfig, StdioTarget } from "../../config/server.ts";
import { problemIn } from "../../config/state.ts";
import { valueAt } from "../../config/text/document.ts";
import { patched } from "../../config/text/json-edit.ts";
import { refuseLink } from "../../features/add/link.ts";
import { MASK, maskJson } from "../../secrets/mask.ts";
import { isPlainlyASetting, isSecretPlace } from "../../secrets/secret-names.ts";
import { writtenAs } from "../../shared/fields.ts";
import type { Field, Values } from "../../shared/form.ts";
import { type JsonObject, mapValues, objectOr, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { acceptsSecretIn } from "./add.ts";
import type { Context } from "./context.ts";
import { pairsFrom, typedValue, wordsFrom } from "./entry-text.ts";
import { save } from "./save.ts";

/** A field, and the patches that a new value of it makes. A field that isn't touched makes none. */
type Editable = Field & { patches(value: string): Patch[] };

const text = (
  name: string,
  label: string,
  initial: string | undefined,
  patches: Editable["patches"],
  help?: string,
): Editable => ({
  name,
  label,
  kind: "text",
  initial,
  patches,
  help,
});

const setting =
  (path: string[]) =>
  (value: string): Patch[] => [{ path, value: value === "" ? undefined : value }];

const maskedWords = ({ command, args }: StdioTarget): string[] =>
  Object.values(maskJson({ command, args })).flat();

/** Where the entry has this field: in any letter case, under another client's name for it, or inside `transport`. */
function placeOf(raw: JsonObject, field: string): string[] {
  const names = [writtenAs(field, raw), ...(field === "url" ? ["serverUrl", "httpUrl"] : [])];
  const places = [...names.map((name) => [name]), ["transport", field]];
  return places.find((place) => valueAt(raw, place)) ?? [writtenAs(field, raw)];
}

/** A masked word that still follows the same word is the same secret. */
function commandPatches(target: StdioTarget, line: string): Patch[] {
  const { command, args } = target;
  const real = [command, ...args];
  const masked = maskedWords(target);
  const unused = masked.map((word, at) => ({ key: `${masked[at - 1]} ${word}`, real: real[at] }));
  const typed = wordsFrom(line);
  if (/^\w+=/.test(typed[0] ?? ""))
    throw new Failure("The command begins with a variable", 'Put that under "More variables".');
  for (const [key, alike] of Map.groupBy(unused, (each) => each.key)) {
    const left = typed.filter((word, at) => `${typed[at - 1]} ${word}` === key).length;
    const differ = new Set(alike.map((each) => each.real)).size > 1;
    if (differ && left > 0 && left < alike.length)
      throw new Failure(
        `"${key}" stands for several secrets, and it isn't clear which you kept`,
        "Type that one again.",
      );
  }
  const [program, ...rest] = typed.map((word, at) => {
    const found = word.includes(MASK)
      ? unused.findIndex(({ key }) => key === `${typed[at - 1]} ${word}`)
      : -1;
    return found < 0 ? word : unused.splice(found, 1)[0]?.real;
  });
  return [
    ...(program === command ? [] : [{ path: ["command"], value: program }]),
    ...(JSON.stringify(rest) === JSON.stringify(args) ? [] : [{ path: ["args"], value: rest }]),
  ];
}

/** An address that is changed only after its last secret keeps its secrets. */
function unmasked(real: string, typed: string): string {
  const masked = maskJson(real);
  const start = masked.includes(MASK)
    ? masked.slice(0, masked.lastIndexOf(MASK) + MASK.length)
    : "";
  const rest = typed.slice(start.length);
  if (!start || !typed.startsWith(start) || !/^(?:[@/?&#]|$)/.test(rest)) return typed;
  return real.slice(0, real.length - (masked.length - start.length)) + rest;
}

/** The fields of the Edit form, with secrets masked. */
export function editableFields(
  { name, raw, state, origin }: Server,
  { target, description, timeoutMs }: ServerConfig,
): Editable[] {
  const group = target.kind === "stdio" ? "env" : "headers";
  const pairs =
    maskJson({ [group]: mapValues(objectOr(valueAt(raw, placeOf(raw, group))), String) })[group] ??
    {};
  const missing = problemIn(state)?.missingVariable;
  const added = (value: string): Patch[] =>
    Object.entries(pairsFrom(value, origin.source.dialect)).map(([key, item]) => ({
      path: [group, key],
      value: item,
    }));
  // A value that is shown with its escapes is edited with them.
  const pair =
    (key: string, shown: string) =>
    (value: string): Patch[] => {
      const { dialect } = origin.source;
      return setting([group, key])(
        typedValue(shown, dialect) === shown ? typedValue(value, dialect) : value,
      );
    };
  const address =
    target.kind === "stdio"
      ? text("address", "Command", commandLine(maskedWords(target)), (line) =>
          commandPatches(target, line),
        )
      : text("address", "URL", maskJson(target.url), (url) => {
          refuseLink(url);
          return setting(["url"])(unmasked(target.url, url));
        });
  return [
    { ...text("name", "Name", name, () => []), required: true },
    { ...address, required: true, secret: "values" },
    ...Object.entries(pairs).map(([key, value]) => ({
      ...text(
        `pair ${key}`,
        key,
        value,
        pair(key, value),
        "Ctrl+U clears it, and an empty one is removed",
      ),
      secret: isSecretPlace([group, key]) || value.includes(MASK) || ("values" as const),
    })),
    ...(missing && !(missing in pairs)
      ? [
          {
            ...text(
              `pair ${missing}`,
              missing,
              "",
              pair(missing, ""),
              "The value, a ${VARIABLE} or a !command",
            ),
            required: true,
            secret: true,
          },
        ]
      : []),
    {
      ...text(
        "more",
        group === "env" ? "More variables" : "More headers",
        "",
        added,
        "NAME=value, separated by spaces",
      ),
      secret: "values",
    },
    ...(target.kind === "stdio" ? [text("cwd", "Folder", target.cwd, setting(["cwd"]))] : []),
    text(
      "description",
      "Description",
      description,
      setting(["description"]),
      "Tells the model what the server is for",
    ),
    {
      ...text(
        "timeout",
        "Timeout",
        String(
          valueAt(raw, placeOf(raw, "timeout")) || (raw.requestTimeoutMs ? timeoutMs / 1000 : ""),
        ),
        (value) => [
          { path: ["timeout"], value: Number(value) || undefined },
          { path: ["requestTimeoutMs"] },
        ],
        "Seconds",
      ),
      kind: "number",
      bounds: { minimum: 0 },
    },
  ];
}

/** Saves the fields that the user changed, and only then closes the form. The rest stay as the file has them. */
export async function saveEdit(
  context: Context,
  server: Server,
  values: Values,
  { stale, typedOver }: { stale: Field[]; typedOver: JsonObject },
): Promise<void> {
  const { name, raw, origin } = server;
  if (stale[0])
    throw new Failure(
      `${stale[0].label} was changed in the file meanwhile, to "${stale[0].initial ?? ""}"`,
      "Go back, and start again from that.",
    );
  const patches = editableFields(server, server.config as ServerConfig).flatMap(
    ({ initial = "", ...field }) => {
      const made = values[field.name] === initial ? [] : field.patches(values[field.name] ?? "");
      // What is left of a mask that was partly deleted is no more the secret than the whole mask is.
      if (!JSON.stringify(made).includes(initial.includes(MASK) ? MASK.charAt(0) : MASK))
        return made.map(({ path: [first = "", ...rest], ...patch }) => ({
          ...patch,
          path: [...placeOf(raw, first), ...rest],
        }));
      throw new Failure(
        `A value that you changed still holds ${MASK}`,
        "Type its hidden part again.",
      );
    },
  );
  const { problem } = readEntry(patched(raw, patches), origin.source, {});
  if (problem) throw new Failure(problem.summary, problem.next);

  const rename = values.name?.trim() ?? name;
  const summary = rename === name ? `Edited ${name}` : `Renamed ${name} to ${rename}`;
  const missing = values[`pair ${problemIn(server.state)?.missingVariable}`] ?? "";
  const secrets = isPlainlyASetting("", missing) || /^[!$]/.test(missing) ? [] : [missing];
  const typed = stowSecrets({ name, entry: patched({}, patches), secrets }, origin.source);
  if (!(await acceptsSecretIn(context, origin.source, typed.entry))) return;

  const shown = { ...server, raw: typedOver };
  const options = { renameTo: rename, secrets };
  if (!(await save(context, (editor) => editor.update(shown, summary, patches, options)))) return;

  context.screen?.close();
  context.set(({ cursors }) => ({ cursors: { ...cursors, servers: rename } }));
}
