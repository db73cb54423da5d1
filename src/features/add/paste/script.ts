// Lines of text: addresses, links and commands. Each that gives a server is an alternative.
import type { Places } from "../../../shared/files/places.ts";
import { compact, mapValues, objectOr, own } from "../../../shared/json.ts";
import { Failure, type Problem } from "../../../shared/problem.ts";
import { isInstallLink, isWebAddress, refuseLink } from "../link.ts";
import { fromClientLine } from "./client-line.ts";
import { fromConfig, noServer } from "./config.ts";
import { ANYONE, type Found } from "./found.ts";
import { fromInstallLink } from "./install-link.ts";
import { purposeOf } from "./purpose.ts";
import { needsShell, readCommands, type ShellCommand } from "./shell.ts";
import { splitVariables } from "./variables.ts";

/** Each alternative has a note for each line that is passed over. */
const MOST_COMMANDS = 200;

const LOOPBACK = /^(?=(?:localhost|127\.0\.0\.1):\d+\S*$)/;

/** Quotes a line that is one address, since a link may hold anything that a shell would read. */
function quotedAddress(line: string): string {
  const text = line
    .trim()
    .replace(/^[<`](\w+:\S+)[>`]$/, "$1")
    .replace(LOOPBACK, "http://");
  const isOne = isWebAddress(text) && !/\s/.test(text.replace(/<[^<>]*>/g, ""));
  return isOne || isInstallLink(text) ? `'${text.replaceAll("'", `'"'"'`)}'` : line;
}

/** Follows the lines in order, as earlier ones set variables and the folder for later ones. */
class Script {
  readonly alternatives: Found[][] = [];
  /** The lines that are understood, and start no server. */
  readonly passedOver: Problem[] = [];
  readonly #variables: Record<string, string> = {};
  readonly #places: Places;
  #folder: string | undefined;

  constructor(places: Places) {
    this.#places = places;
  }

  /** `subject` is what a message calls the line. */
  read(command: ShellCommand, subject: string): void {
    const given = command.words.map((word) =>
      word.replace(/\$\{(\w+)\}/g, (whole, name: string) => own(this.#variables, name) ?? whole),
    );
    const { env, words } = splitVariables(
      /^(?:export|set)$/.test(given[0] ?? "") ? given.slice(1) : given,
    );
    const [program, ...args] = words;
    if (command.needsShell) throw needsShell();
    if (program === undefined) Object.assign(this.#variables, env);
    else if (program === "cd") this.#folder = args.join(" ");
    else if (/^cmd \/c$/i.test(`${program} ${args[0]}`) && args.length === 2)
      for (const inner of readCommands(args[1] ?? "", this.#places.cwd)) this.read(inner, subject);
    else {
      const isSecond = command.isChained && this.alternatives.length > 0;
      if (isSecond) throw needsShell();
      const servers = this.#serversIn(words, env, subject);
      if (servers)
        this.alternatives.push(servers.map((server) => this.#withVariables(server, env)));
    }
  }

  #serversIn(words: string[], env: Record<string, string>, subject: string): Found[] | undefined {
    const [command = "", ...args] = words;
    const readJson = (text: string): Found[] => fromConfig(text, this.#places);
    if (isInstallLink(command) && args.length === 0) return fromInstallLink(command, readJson);
    refuseLink(command);
    if (isWebAddress(command)) {
      if (args.length === 0) return [{ raw: { url: command }, client: ANYONE }];
      throw new Failure(
        `${subject} has more words after its address`,
        "Paste the address by itself.",
      );
    }
    const added = fromClientLine(words, readJson);
    if (added) return added;
    const purpose = purposeOf(words, env);
    if (purpose === "server")
      return [{ raw: compact({ command, args, cwd: this.#cwd() }), client: ANYONE }];
    // Passing over it could drop a flag, or whatever it does for the next line.
    if (purpose === "unknown")
      throw noServer(`${subject} is not a command that is known to start one`);
    this.passedOver.push({ summary: `${subject} ${purpose.summary}`, next: purpose.next });
    return undefined;
  }

  #cwd(): string | undefined {
    if (this.#folder === undefined || /^(?:[/~<]|\$\{|[A-Z]:)/.test(this.#folder))
      return this.#folder;
    throw new Failure(
      "The snippet runs the server in a folder whose place it doesn't give",
      "Write the folder's full path after cd.",
    );
  }

  #withVariables(server: Found, leading: Record<string, string>): Found {
    const env = { ...this.#variables, ...leading };
    const { raw, client, notes = [] } = server;
    if (raw.command && client)
      return { ...server, raw: compact({ ...raw, env: { ...env, ...objectOr(raw.env) } }) };
    const written = JSON.stringify(raw);
    const values = mapValues(env, (value) => JSON.stringify(value).slice(1, -1));
    const lost = Object.keys(env).filter((name) => !written.includes(values[name] ?? ""));
    return lost.length > 0
      ? { ...server, notes: [...notes, `Not carried: ${lost.join(", ")}`] }
      : server;
  }
}

export function fromScript(text: string, places: Places): Found[][] {
  const commands = readCommands(text.split("\n").map(quotedAddress).join("\n"), places.cwd);
  if (commands.length > MOST_COMMANDS) throw noServer(`It has more than ${MOST_COMMANDS} lines`);
  const script = new Script(places);
  for (const command of commands)
    script.read(command, commands.length > 1 ? `Line ${command.line}` : "That line");
  const { alternatives, passedOver } = script;
  const last = passedOver.at(-1);
  if (alternatives.length === 0)
    throw last
      ? new Failure(last.summary, last.next)
      : noServer(commands[0] && "It only sets variables or a folder");
  const skipped = passedOver.map(({ summary }) => `${summary}, so it is passed over`);
  return alternatives.map((servers) =>
    servers.map((server) => ({ ...server, notes: [...(server.notes ?? []), ...skipped] })),
  );
}
