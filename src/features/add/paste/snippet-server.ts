import { convertEntry, type EntryConversion } from "../../../clients/read/convert.ts";
import { refuseLongValues } from "../../../config/entry.ts";
import type { PastedServer, SnippetInput } from "../../../config/incoming.ts";
import type { Destination } from "../../../config/server.ts";
import { maskText } from "../../../secrets/mask.ts";
import type { Places } from "../../../shared/files/places.ts";
import { isObject, type JsonObject, mapValues } from "../../../shared/json.ts";
import { isValidServerName, toServerName } from "../../../shared/naming.ts";
import { Failure } from "../../../shared/problem.ts";
import { isShellScript } from "../../../shared/scripts.ts";
import { refuseLink } from "../link.ts";
import { guessName } from "./guess-name.ts";
import { mendCommand } from "./mend-command.ts";
import { createNeedsShellFailure, parseShellCommands } from "./shell.ts";
import { moveLeadingVariablesToEnv } from "./variables.ts";

export interface SnippetServer {
  name?: string | undefined;
  /** The entry, in the spelling of `client`. */
  raw: JsonObject;
  /** Undefined when the entry is in our own spelling already. */
  client: Pick<EntryConversion, "syntax" | "millisecondTimeout" | "namesToolsExactly"> | undefined;
  destination?: Destination;
  inputs?: Record<string, SnippetInput>;
  notes?: string[];
}

/** Reads the servers in the JSON that a link or a command line carries. */
export type ReadJson = (text: string) => SnippetServer[];

/** For a snippet that could be for any client. Every client's way to write a variable is accepted. */
export const ANY_CLIENT = { syntax: "any" } as const;

/** Some clients take a whole command line as `command`, either as a list or as one text. */
function splitCommandField(raw: JsonObject, places: Places): JsonObject {
  const { command, args = [] } = raw;

  if (Array.isArray(command) && Array.isArray(args))
    return { ...raw, command: command[0], args: [...command.slice(1), ...args] };

  // `npx notes` is split. `/My Apps/notes` is not, since a path may have spaces.
  if (typeof command !== "string" || !/^(?:[\w.-]+|\w+=\S*) /.test(command)) return raw;

  const [line, ...otherLines] = parseShellCommands(command, places.cwd);
  if (!line || line.needsShell || otherLines.length > 0) throw createNeedsShellFailure();

  const [program, ...words] = line.words;

  return { ...raw, command: program, args: Array.isArray(args) ? [...words, ...args] : args };
}

/** READMEs write `$(pwd)` and `$TOKEN` in a config too, where no shell will expand them. */
export function expandShellSyntax(raw: JsonObject, places: Places): JsonObject {
  const expandValue = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(expandValue);
    if (isObject(value)) return mapValues(value, expandValue);
    if (typeof value !== "string") return value;

    const text = value
      .replace(/\$\(pwd\)|\$PWD\b/g, () => places.cwd)
      .replace(/(?<=^|[ =])\$([A-Z][A-Z0-9_]{2,})(?=$|[/:])/g, "$${$1}");

    const hasSubcommand = /(?:^|[ =])\$\([a-z][^)]*\)/.test(text);
    if (hasSubcommand && !text.startsWith("!")) throw createNeedsShellFailure();

    return text;
  };

  // A shell does read the arguments of `sh -c`.
  const fields = ["env", "headers", "cwd"];
  if (!isShellScript([raw.command, raw.args].flat())) fields.push("args");

  return mapValues(raw, (value, field) => (fields.includes(field) ? expandValue(value) : value));
}

function refuseUnusableAddress(entry: JsonObject): void {
  const address = entry.url ?? entry.command;

  if (typeof address !== "string")
    throw new Failure(
      'An entry in the snippet has no "command" or "url"',
      "Paste the whole entry. One that needs another client's extension can't run here.",
    );

  refuseLink(address);

  // Conversion removes the `cmd /c` from `cmd /c "a && b"`, which leaves a command that can't run.
  if (entry.command && / (?:&&|\|) /.test(address)) throw createNeedsShellFailure();
}

export function convertSnippetServer(server: SnippetServer, places: Places): PastedServer {
  const { raw, client, destination = "user", inputs } = server;
  refuseLongValues(raw);

  const notes = new Set(server.notes);
  const converted = client
    ? convertEntry(moveLeadingVariablesToEnv(splitCommandField(raw, places)), {
        syntax: client.syntax,
        millisecondTimeout: client.millisecondTimeout,
        namesToolsExactly: client.namesToolsExactly,
        places,
        toProject: destination !== "user",
        asksForInputs: true,
        notes,
      })
    : raw;
  refuseUnusableAddress(converted);

  // Our own `add` line is the way to save a command exactly as it is.
  const entry = client ? mendCommand(converted, notes) : converted;

  const name = server.name || guessName(entry);

  return {
    name: isValidServerName(name) ? name : toServerName(name),
    entry,
    notes: [...notes].map((note) => maskText(note)),
    destination,
    inputs,
  };
}
