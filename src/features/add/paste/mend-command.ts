// A README's command is often written for a person at a terminal. This makes it one that a client can start.
import { arrayOr, type JsonObject, mapValues, objectOr } from "../../../shared/json.ts";
import { isContainerTool, isLauncher, listServerWords } from "../../../shared/launchers.ts";
import { Failure } from "../../../shared/problem.ts";
import { isListeningCommand, LISTENS_ON_PORT } from "./classify-command.ts";

/** The start of `[--level info]`, or the whole of `[options]`. */
const OPTIONAL_PART = /^\[(?:--?[A-Za-z]|(?:options|args|arguments|flags)(?:\.\.\.)?\]$)/i;

/** A usage line has its optional parts in brackets. */
function dropOptionalParts(args: string[], notes: Set<string>): string[] {
  const start = args.findIndex((word) => OPTIONAL_PART.test(word));
  const end = args.findIndex((word, index) => index >= start && /\](?:\.\.\.)?$/.test(word));
  if (start < 0 || end < 0) return args;

  notes.add(`The optional ${args.slice(start, end + 1).join(" ")} is left out`);

  return dropOptionalParts(args.toSpliced(start, end - start + 1), notes);
}

/** With `-t`, Docker refuses to start unless its input is a terminal. */
function dropTerminalFlag(command: string, args: string[], notes: Set<string>): string[] {
  const ownCount = args.length - listServerWords(command, args).length;

  return args.flatMap((word, index) => {
    if (index >= ownCount || !/^(?:-i?ti?|--tty)$/.test(word)) return word;

    notes.add(`${command}'s -t is left out, since a server has no terminal`);

    return word.includes("i") ? "-i" : [];
  });
}

/** Some READMEs give npx `"-y some-package"` as one argument. */
function splitJoinedFlag(command: string, [first = "", ...rest]: string[]): string[] {
  const isJoined = isLauncher(command) && /^(?:-y|--yes) \S+$/.test(first);

  return [...(isJoined ? first.split(" ") : [first]), ...rest];
}

/** Throws when the command can't talk to a client on stdin. */
export function mendCommand(entry: JsonObject, notes: Set<string>): JsonObject {
  const { command } = entry;
  const written = arrayOr(entry.args);
  if (typeof command !== "string" || !written.every((word) => typeof word === "string"))
    return entry;

  const required = dropOptionalParts(splitJoinedFlag(command, written), notes);
  const args = isContainerTool(command) ? dropTerminalFlag(command, required, notes) : required;

  if (isListeningCommand([command, ...args], mapValues(objectOr(entry.env), String)))
    throw new Failure(`The entry ${LISTENS_ON_PORT.summary}`, LISTENS_ON_PORT.next);

  return written.length > 0 ? { ...entry, args } : entry;
}
