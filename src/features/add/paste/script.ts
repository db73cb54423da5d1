// Reads pasted lines: addresses, links and commands. Each line that gives a server is an alternative.
import type { Places } from "../../../shared/files/places.ts";
import { getOwn, objectOr, omitEmptyValues } from "../../../shared/json.ts";
import { Failure, type Problem } from "../../../shared/problem.ts";
import { isInstallLink, isWebAddress, refuseLink } from "../link.ts";
import { classifyCommand, isSetupLine, SETS_UP } from "./classify-command.ts";
import { readClientLine } from "./client-line.ts";
import { createNoServerFailure, readConfigServers } from "./config.ts";
import { parseJsonFragment } from "./documents.ts";
import { readInstallLink } from "./install-link.ts";
import { createNeedsShellFailure, parseShellCommands, type ShellCommand } from "./shell.ts";
import { ANY_CLIENT, type ReadJson, type SnippetServer } from "./snippet-server.ts";
import { splitVariables } from "./variables.ts";

type Variables = Record<string, string>;

/** Every alternative gets a note for every skipped line, so a long paste would make too many. */
const MAX_COMMANDS = 200;

const BEFORE_LOOPBACK_ADDRESS = /^(?=(?:localhost|127\.0\.0\.1):\d+\S*$)/;

/** Quotes a line that is one address, since an address may have `&` or `#`, which a shell would act on. */
function quoteIfAddress(line: string): string {
  const text = line
    .trim()
    .replace(/^[<`](\w+:\S+)[>`]$/, "$1")
    .replace(BEFORE_LOOPBACK_ADDRESS, "http://");

  const withoutPlaceholders = text.replace(/<[^<>]*>/g, "");
  const isOneAddress = isWebAddress(text) && !/\s/.test(withoutPlaceholders);

  return isOneAddress || isInstallLink(text) ? `'${text.replaceAll("'", `'"'"'`)}'` : line;
}

const addServerNotes = (server: SnippetServer, notes: string[]): SnippetServer => ({
  ...server,
  notes: [...(server.notes ?? []), ...notes],
});

/** A command gets the variables as its `env`. For other servers, a note names those that aren't used. */
function applyVariables(server: SnippetServer, variables: Variables): SnippetServer {
  const { raw, client } = server;
  if (raw.command && client)
    return {
      ...server,
      raw: omitEmptyValues({ ...raw, env: { ...variables, ...objectOr(raw.env) } }),
    };

  const entryText = JSON.stringify(raw);
  const unused = Object.entries(variables)
    .filter(([, value]) => !entryText.includes(JSON.stringify(value).slice(1, -1)))
    .map(([name]) => name);

  return unused.length > 0 ? addServerNotes(server, [`Not carried: ${unused.join(", ")}`]) : server;
}

/** Reads the lines in order, because earlier ones set variables and the folder for later ones. */
class ScriptReader {
  readonly alternatives: SnippetServer[][] = [];
  /** The lines that we understand, and that start no server. */
  readonly skippedLines: Problem[] = [];
  readonly #variables: Variables = {};
  readonly #places: Places;
  #folder: string | undefined;

  constructor(places: Places) {
    this.#places = places;
  }

  /** `lineLabel` is what a message calls the line, such as "Line 2". */
  readCommand(command: ShellCommand, lineLabel: string): void {
    // A line such as `curl … | sh` is skipped below, so its pipe doesn't matter.
    if (command.needsShell && !isSetupLine(command.words)) throw createNeedsShellFailure();

    const expanded = command.words.map((word) => this.#expandVariables(word));
    const isExport = /^(?:export|set)$/.test(expanded[0] ?? "");
    const { env, words } = splitVariables(isExport ? expanded.slice(1) : expanded);
    const [program, ...args] = words;

    if (program === undefined) {
      Object.assign(this.#variables, env);
    } else if (program === "cd") {
      this.#folder = args.join(" ");
    } else if (/^cmd \/c$/i.test(`${program} ${args[0]}`) && args.length === 2) {
      for (const inner of parseShellCommands(args[1] ?? "", this.#places.cwd))
        this.readCommand(inner, lineLabel);
    } else {
      // In `npx a && b`, `b` is not an alternative to `npx a`.
      if (command.isChained && this.alternatives.length > 0) throw createNeedsShellFailure();

      const servers = this.#readServers(words, env, lineLabel);
      const variables = { ...this.#variables, ...env };
      if (servers)
        this.alternatives.push(servers.map((server) => applyVariables(server, variables)));
    }
  }

  #expandVariables(word: string): string {
    return word.replace(
      /\$\{(\w+)\}/g,
      (match, name: string) => getOwn(this.#variables, name) ?? match,
    );
  }

  /** Undefined when the line is skipped. */
  #readServers(words: string[], env: Variables, lineLabel: string): SnippetServer[] | undefined {
    const [command = "", ...args] = words;
    const readJson: ReadJson = (text) => readConfigServers(parseJsonFragment(text), this.#places);

    if (isInstallLink(command) && args.length === 0) return readInstallLink(command, readJson);

    refuseLink(command);

    if (isWebAddress(command)) {
      if (args.length === 0) return [{ raw: { url: command }, client: ANY_CLIENT }];

      throw new Failure(
        `${lineLabel} has more words after its address`,
        "Paste the address by itself.",
      );
    }

    const clientServers = readClientLine(words, readJson);
    if (clientServers) return clientServers;

    const kind = classifyCommand(words, env);
    if (kind === "server")
      return [
        {
          raw: omitEmptyValues({ command, args, cwd: this.#getWorkingFolder() }),
          client: ANY_CLIENT,
        },
      ];

    // An unknown line is not skipped. It may hold a flag of the line above, or prepare the next line.
    if (kind === "unknown")
      throw createNoServerFailure(`${lineLabel} is not a command that is known to start one`);

    this.skippedLines.push({ summary: `${lineLabel} ${kind.summary}`, next: kind.next });

    return undefined;
  }

  #getWorkingFolder(): string | undefined {
    const folder = this.#folder;
    if (folder === undefined || /^(?:[/~<]|\$\{|[A-Z]:)/.test(folder)) return folder;

    throw new Failure(
      "The snippet runs cd with a relative path, so the server's folder is not known",
      "Write the folder's full path after cd.",
    );
  }
}

/** Gives the servers of each alternative. Throws when there is none. */
export function readScript(text: string, places: Places): SnippetServer[][] {
  const commands = parseShellCommands(text.split("\n").map(quoteIfAddress).join("\n"), places.cwd);
  if (commands.length > MAX_COMMANDS)
    throw createNoServerFailure(`It has more than ${MAX_COMMANDS} lines`);

  const reader = new ScriptReader(places);
  for (const command of commands)
    reader.readCommand(command, commands.length > 1 ? `Line ${command.line}` : "That line");

  const { alternatives, skippedLines } = reader;

  if (alternatives.length === 0) {
    // The lines around a server's own often install it, or try it with curl.
    const cause = skippedLines.findLast(({ next }) => next !== SETS_UP.next) ?? skippedLines.at(-1);
    if (cause) throw new Failure(cause.summary, cause.next);

    throw createNoServerFailure(
      commands.length > 0 ? "It only sets variables or a folder" : undefined,
    );
  }

  const notes = skippedLines.map(({ summary }) => `${summary}, so it is skipped`);

  return alternatives.map((servers) => servers.map((server) => addServerNotes(server, notes)));
}
