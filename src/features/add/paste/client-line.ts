// Reads `claude mcp add …`, and the commands that add a server to other clients.
import type { Destination } from "../../../config/server.ts";
import {
  arrayOr,
  getOwn,
  type JsonObject,
  objectOr,
  omitEmptyValues,
} from "../../../shared/json.ts";
import { isContainerTool, isLauncher } from "../../../shared/launchers.ts";
import { Failure } from "../../../shared/problem.ts";
import { isWebAddress } from "../link.ts";
import { parseAddArguments, readAddArguments } from "./add-arguments.ts";
import { ADD_FLAGS, type Flag } from "./add-flags.ts";
import { ANY_CLIENT, type ReadJson, type SnippetServer } from "./snippet-server.ts";
import { isAssignment } from "./variables.ts";

const OTHER_CLIENTS_FLAGS: Record<string, Flag> = {
  scope: { value: "scope", short: "s", help: "" },
  type: { value: "type", help: "" },
  "client-secret": { help: "" },
  "client-id": { value: "id", help: "" },
  "callback-port": { value: "port", help: "" },
  timeout: { value: "ms", help: "" },
  trust: { help: "" },
  "include-tools": { value: "names", multiple: true, help: "" },
  "exclude-tools": { value: "names", multiple: true, help: "" },
};
const ALL_FLAGS = { ...ADD_FLAGS, ...OTHER_CLIENTS_FLAGS };

/** The flags that a client takes for itself even when they follow the server's command. */
const TRAILING_FLAGS = ["scope", "env", "header", "transport", "include-tools", "exclude-tools"];
const GEMINI_TRAILING_FLAGS = [...TRAILING_FLAGS, "timeout", "trust", "description"];

/** Claude Code's "local" is for one user in one project. */
const DESTINATION_BY_SCOPE: Record<string, Destination> = {
  user: "user",
  global: "user",
  project: "project",
  workspace: "project",
  local: "private",
};

const createAmbiguousFlagFailure = (flag: string): Failure =>
  new Failure(
    `It isn't clear which words belong to --${flag}, and which to the server`,
    "Put the client's flags first, and -- before the server's command.",
  );

/** The long name of a known flag: `scope` for `-s`, `--scope` or `--scope=user`. */
function findFlagName(word: string): string | undefined {
  const longName = /^--([\w-]+)(?:=|$)/.exec(word)?.[1];
  if (longName) return getOwn(ALL_FLAGS, longName) ? longName : undefined;

  return Object.entries(ALL_FLAGS).find(([, { short }]) => short && word === `-${short}`)?.[0];
}

/**
 * Whether `word` is one more value of `flag`: these clients take `-e A=1 B=2` for `-e A=1 -e B=2`.
 * A tool's name looks like any other word, so it is taken only once the name and command are known.
 */
function isAnotherValue(flag: string, word: string, needsOperand: boolean): boolean {
  if (flag === "env") return isAssignment(word);
  if (flag === "header") return /^[\w-]+: /.test(word);

  return flag.endsWith("-tools") && !needsOperand && !word.startsWith("-");
}

/** Takes the values of the flag in `word` from the front of `queue`. */
function takeValues(flag: string, word: string, queue: string[], needsOperand: boolean): string[] {
  const values = [/=(.*)/s.exec(word)?.[1] ?? queue.shift() ?? ""];

  while (queue[0] !== undefined && isAnotherValue(flag, queue[0], needsOperand))
    values.push(queue.shift() ?? "");

  return values;
}

const looksLikeServerCommand = (command: string): boolean =>
  isLauncher(command) || isWebAddress(command) || /\/|mcp/.test(command);

/** Separates the client's flags, anywhere before `--`, from the server's name and command. */
function separateFlags(
  words: string[],
  trailingFlags: string[],
): { flags: string[]; operands: string[] } {
  const hasSeparator = words.includes("--");
  const separatorIndex = hasSeparator ? words.indexOf("--") : words.length;
  const queue = words.slice(0, separatorIndex);
  const flags: string[] = [];
  const operands: string[] = [];
  let flagWithUnclearEnd: string | undefined;

  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const flag = findFlagName(word);
    const [, command] = operands;
    const isAfterCommand = command !== undefined && !/^(?:https?:|\{)/.test(command);

    if (!word.startsWith("-") || (isAfterCommand && !trailingFlags.includes(flag ?? ""))) {
      operands.push(word);
      continue;
    }

    if (!flag || !ALL_FLAGS[flag]?.value) {
      flags.push(word);
      continue;
    }

    // Docker has flags such as -e and -t too.
    if (isAfterCommand && isContainerTool(command) && flag !== "scope")
      throw createAmbiguousFlagFailure(flag);

    const needsOperand = operands.length < (hasSeparator ? 1 : 2);
    const values = takeValues(flag, word, queue, needsOperand);
    const name = flag === "type" ? "transport" : flag;
    flags.push(...values.map((value) => `--${name}=${value}`));

    const hasUnclearEnd = needsOperand ? !queue[0]?.startsWith("-") : !command && values.length > 1;
    if (flag.endsWith("-tools") && hasUnclearEnd) flagWithUnclearEnd = flag;
  }

  operands.push(...words.slice(separatorIndex + 1));

  // In `--exclude-tools drop wipe notes npx …`, `wipe` would become the server's name, and not be hidden.
  if (flagWithUnclearEnd && !looksLikeServerCommand(operands[1] ?? ""))
    throw createAmbiguousFlagFailure(flagWithUnclearEnd);

  return { flags, operands };
}

function readScope(scope: unknown): Destination {
  const destination = getOwn(DESTINATION_BY_SCOPE, String(scope ?? "user"));
  if (!destination) throw createAmbiguousFlagFailure("scope");

  return destination;
}

const splitToolNames = (lists: unknown): string[] =>
  arrayOr(lists)
    .flatMap((list) => String(list).split(/[\s,]+/))
    .filter(Boolean);

function readOtherClientAdd(program: string, words: string[]): SnippetServer {
  const trailingFlags = /^(?:gemini|qwen)$/.test(program) ? GEMINI_TRAILING_FLAGS : TRAILING_FLAGS;
  const separated = separateFlags(words, trailingFlags);
  const { name, entry, flags } = readAddArguments(
    [...separated.flags, "--", ...separated.operands],
    OTHER_CLIENTS_FLAGS,
  );

  if (entry.command && (isWebAddress(String(entry.command)) || entry.type))
    throw createAmbiguousFlagFailure("transport");

  const raw: JsonObject = omitEmptyValues({
    ...entry,
    type: flags.transport,
    // This flag has no value. Claude Code would prompt for one, so we leave a placeholder.
    oauth: flags["client-secret"]
      ? { ...objectOr(entry.oauth), clientSecret: "<client secret>" }
      : entry.oauth,
    timeout: flags.timeout,
    trust: flags.trust,
    excludeTools: splitToolNames(flags["exclude-tools"]),
  });

  // `compact` would remove an empty list, which here means that no tool is allowed.
  if (flags["include-tools"]) raw.includeTools = splitToolNames(flags["include-tools"]);

  const client = { ...ANY_CLIENT, millisecondTimeout: true, namesToolsExactly: true } as const;

  return { name, raw, client, destination: flags.local ? "project" : readScope(flags.scope) };
}

function readAddJson(words: string[], readJson: ReadJson): SnippetServer[] {
  const { flags, operands } = separateFlags(words, TRAILING_FLAGS);
  const [name, json, ...extraOperands] = operands;
  const hasOtherFlag = flags.some((flag) => !flag.startsWith("--scope="));

  if (!json || hasOtherFlag || extraOperands.length > 0)
    throw new Failure(
      "add-json is understood only with a name, one quoted entry and --scope",
      "Paste the entry by itself.",
    );

  const destination = readScope(flags.at(-1)?.slice("--scope=".length));
  const servers = readJson(json).map((server) => ({ ...server, destination }));

  return servers.length === 1 ? servers.map((server) => ({ ...server, name })) : servers;
}

/** Reads `code --add-mcp '{…}'`. */
function readVsCodeAdd(words: string[], readJson: ReadJson): SnippetServer[] {
  const entries = words.filter((_, index) => words[index - 1] === "--add-mcp");

  // PowerShell needs each quote written three times.
  return entries.flatMap((entry) => readJson(entry.replaceAll('"""', '"')));
}

function readOurAdd(words: string[]): SnippetServer {
  const { name, entry, flags } = parseAddArguments(words);

  return { name, raw: entry, client: undefined, destination: flags.local ? "project" : "user" };
}

/** Undefined when the words are not a client's command for adding a server. */
export function readClientLine(words: string[], readJson: ReadJson): SnippetServer[] | undefined {
  const [program = "", subcommand, verb] = words;

  if (subcommand === "--add-mcp") return readVsCodeAdd(words, readJson);
  if (program === "mcp-manager" && subcommand === "add") return [readOurAdd(words.slice(2))];
  if (subcommand !== "mcp") return undefined;

  const args = words.slice(3);

  if (verb === "add-json") return readAddJson(args, readJson);
  if (verb !== "add") return undefined;

  return [program === "pi" ? readOurAdd(args) : readOtherClientAdd(program, args)];
}
