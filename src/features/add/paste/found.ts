// What each reader of a snippet gives: a server in its own client's spelling.

import { convertEntry } from "../../../clients/read/convert.ts";
import type { Client } from "../../../clients/table.ts";
import { refuseLongValues } from "../../../config/entry.ts";
import type { Input, Pasted } from "../../../config/incoming.ts";
import { maskText } from "../../../secrets/mask.ts";
import type { Places } from "../../../shared/files/places.ts";
import { isObject, type JsonObject, mapValues } from "../../../shared/json.ts";
import { isValidServerName, toServerName } from "../../../shared/naming.ts";
import { Failure } from "../../../shared/problem.ts";
import { isShellScript } from "../../../shared/scripts.ts";
import { refuseLink } from "../link.ts";
import { guessName } from "./guess-name.ts";
import { needsShell, readCommands } from "./shell.ts";
import { withLeadingVariables } from "./variables.ts";

export interface Found {
  name?: string | undefined;
  raw: JsonObject;
  /** Undefined when it is in Pi's spelling already. */
  client: Pick<Client, "syntax" | "millisecondTimeout"> | undefined;
  toProject?: boolean;
  inputs?: Record<string, Input>;
  notes?: string[];
}

export const ANYONE = { syntax: "any" } as const;

/** Some clients take a whole command line as `command`. A path may hold spaces; a program's name may not. */
function withCommandSplit(raw: JsonObject, places: Places): JsonObject {
  const { command, args = [] } = raw;
  if (Array.isArray(command) && Array.isArray(args))
    return { ...raw, command: command[0], args: [...command.slice(1), ...args] };
  if (typeof command !== "string" || !/^(?:[\w.-]+|\w+=\S*) /.test(command)) return raw;
  const [line, ...more] = readCommands(command, places.cwd);
  if (!line || line.needsShell || more.length > 0) throw needsShell();
  const [program, ...words] = line.words;
  return { ...raw, command: program, args: Array.isArray(args) ? [...words, ...args] : args };
}

/** READMEs write `$(pwd)` and `$TOKEN` in a config too, where no shell will read them. */
export function withShellSpellings(raw: JsonObject, places: Places): JsonObject {
  const respell = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(respell);
    if (isObject(value)) return mapValues(value, respell);
    if (typeof value !== "string") return value;
    const text = value
      .replace(/\$\(pwd\)|\$PWD\b/g, () => places.cwd)
      .replace(/(?<=^|[ =])\$([A-Z][A-Z0-9_]{2,})(?=$|[/:])/g, "$${$1}");
    if (/(?:^|[ =])\$\([a-z][^)]*\)/.test(text) && !text.startsWith("!")) throw needsShell();
    return text;
  };
  const fields = [
    "env",
    "headers",
    "cwd",
    ...(isShellScript([raw.command, raw.args].flat()) ? [] : ["args"]),
  ];
  return mapValues(raw, (value, field) => (fields.includes(field) ? respell(value) : value));
}

export function toPasted(found: Found, places: Places): Pasted {
  const { name, raw, client, toProject = false, inputs } = found;
  refuseLongValues(raw);
  const notes = new Set(found.notes);
  const entry = client
    ? convertEntry(withLeadingVariables(withCommandSplit(raw, places)), {
        syntax: client.syntax,
        millisecondTimeout: client.millisecondTimeout,
        places,
        toProject,
        asksForInputs: true,
        notes,
      })
    : raw;
  const address = entry.url ?? entry.command;
  if (typeof address !== "string")
    throw new Failure(
      'An entry in the snippet has no "command" or "url"',
      "Paste the whole entry. One that needs another client's extension can't run here.",
    );
  refuseLink(address);
  // What is left of `cmd /c "a && b"`.
  if (entry.command && / (?:&&|\|) /.test(address)) throw needsShell();
  const given = name || guessName(entry);
  return {
    name: isValidServerName(given) ? given : toServerName(given),
    entry,
    notes: [...notes].map((note) => maskText(note)),
    toProject,
    inputs,
  };
}
