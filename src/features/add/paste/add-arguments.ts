// Reads the command line of `mcp-manager add` and of `pi mcp add`.
import { type ParseArgsOptionsConfig, parseArgs } from "node:util";
import { type JsonObject, mapValues, omitEmptyValues } from "../../../shared/json.ts";
import { getErrorMessage, UsageFailure } from "../../../shared/problem.ts";
import { isInstallLink, isWebAddress, refuseLink } from "../link.ts";
import { escapeShellValue, moveLeadingVariablesToEnv } from "./variables.ts";

export interface Flag {
  help: string;
  /** The name of its value. A flag without one is a switch. */
  value?: string;
  short?: string;
  multiple?: true;
  /** The kind of server that it is for. Absent for a flag that suits both. */
  only?: "stdio" | "http";
}

/** Every flag of `pi mcp add`, and ours. */
export const ADD_FLAGS: Record<string, Flag> = {
  local: { short: "l", help: "save to this project's .pi/mcp.json" },
  url: { value: "url", help: "the server's address, in place of a command" },
  transport: { value: "type", short: "t", help: "stdio, http or sse" },
  env: {
    value: "KEY=VALUE",
    short: "e",
    multiple: true,
    only: "stdio",
    help: "a variable for the program (repeatable)",
  },
  cwd: { value: "folder", only: "stdio", help: "the program's working folder" },
  header: {
    value: "KEY=VALUE",
    short: "H",
    multiple: true,
    only: "http",
    help: "a request header (repeatable)",
  },
  "bearer-token-env-var": {
    value: "NAME",
    only: "http",
    help: "send this variable as a bearer token",
  },
  "oauth-client-id": { value: "id", only: "http", help: "a client that is already registered" },
  "oauth-client-secret": {
    value: "secret",
    only: "http",
    help: "its secret; may be ${NAME} or !command",
  },
  "oauth-callback-port": { value: "port", only: "http", help: "a fixed port for the redirect" },
  "oauth-client-name": { value: "name", only: "http", help: "the name sent when registering" },
  "oauth-client-registration": { value: "mode", only: "http", help: "auto, cimd or dcr" },
  exposure: { value: "mode", help: "codemode (default), deferred, direct or hidden" },
  description: { value: "text", help: "what the server offers, in a sentence" },
  pick: { value: "number", help: "with -, which of the snippet's alternatives to add" },
  replace: { help: "replace a server of the same name" },
  "dry-run": { help: "show the change, and save nothing" },
};

const USAGE =
  "Use: add NAME -- COMMAND [ARGS…], add NAME --url URL, or add - for a snippet on stdin.";

export interface AddArguments {
  name: string;
  entry: JsonObject;
  flags: Record<string, unknown>;
}

type FlagValues = AddArguments["flags"];

/** Reads the values of `--env` or `--header`. A header may also be written `Name: value`. */
function parsePairs(flag: "env" | "header", flags: FlagValues): JsonObject {
  const pattern = flag === "header" ? /^([^=:]+)(?:=|: *)(.*)$/s : /^([^=]+)=(.*)$/s;

  const pairs = ((flags[flag] ?? []) as string[]).map((pair) => {
    const [, key, value] = pattern.exec(pair) ?? [];
    if (!key)
      throw new UsageFailure(`--${flag} takes KEY=VALUE`, `For example: --${flag} NAME=value.`);

    return [key, value];
  });

  return Object.fromEntries(pairs);
}

function toParserOptions(knownFlags: Record<string, Flag>): ParseArgsOptionsConfig {
  return mapValues(knownFlags, ({ value, short, multiple = false }) => ({
    type: value ? "string" : "boolean",
    multiple,
    ...(short ? { short } : {}),
  }));
}

/** Our flags end where the server's command begins, with or without `--`. They may follow an address. */
function findCommandStart(words: string[], options: ParseArgsOptionsConfig): number {
  const { tokens } = parseArgs({ args: words, options, strict: false, tokens: true });
  const afterName = tokens.filter(({ kind }) => kind === "positional")[1];
  if (!afterName) return words.length;

  const word = words[afterName.index] ?? "";

  return isWebAddress(word) || isInstallLink(word) ? words.length : afterName.index;
}

function readFlags(
  words: string[],
  knownFlags: Record<string, Flag>,
): { flags: FlagValues; operands: string[] } {
  const options = toParserOptions(knownFlags);
  const commandStart = findCommandStart(words, options);
  const commandWords = words.slice(commandStart);

  // The server would get the flag, and we would save what the user only wanted to preview.
  if (commandWords.includes("--dry-run") && !words.includes("--"))
    throw new UsageFailure(
      "--dry-run comes after the server's command",
      "Put it before the command. If the flag is the server's, put -- before the command.",
    );

  try {
    const { values, positionals } = parseArgs({
      args: words.slice(0, commandStart),
      options,
      allowPositionals: true,
    });

    return { flags: values, operands: [...positionals, ...commandWords] };
  } catch (error) {
    const [firstSentence = ""] = getErrorMessage(error).split(/\.\s/);

    throw new UsageFailure(firstSentence, USAGE);
  }
}

/** A snippet has the whole entry, so these flags would be ignored. That is unsafe for `--exposure hidden`. */
function refuseEntryFlags(flags: FlagValues): void {
  const flag = Object.keys(flags).find(
    (name) =>
      ADD_FLAGS[name]?.only || ["url", "transport", "exposure", "description"].includes(name),
  );

  if (flag)
    throw new UsageFailure(`--${flag} can't be used with a snippet`, "Put it in the snippet.");
}

function refuseFlagsOfOtherKind(flags: FlagValues, hasUrl: boolean): void {
  const otherKind = hasUrl ? "stdio" : "http";
  const flag = Object.keys(flags).find((name) => ADD_FLAGS[name]?.only === otherKind);

  if (flag)
    throw new UsageFailure(
      `--${flag} is only for a server with a ${hasUrl ? "command" : "URL"}`,
      USAGE,
    );
}

function buildEntry(flags: FlagValues, url: unknown, [command, ...args]: string[]): JsonObject {
  const impliedType = url ? "http" : "stdio";
  const bearerVariable = flags["bearer-token-env-var"];
  const port = flags["oauth-callback-port"] ?? flags["callback-port"];

  return omitEmptyValues({
    type: flags.transport === impliedType ? undefined : flags.transport,
    command,
    args,
    env: parsePairs("env", flags),
    cwd: flags.cwd,
    url,
    headers: {
      ...parsePairs("header", flags),
      ...(bearerVariable ? { Authorization: `Bearer \${${bearerVariable}}` } : {}),
    },
    oauth: omitEmptyValues({
      clientId: flags["oauth-client-id"] ?? flags["client-id"],
      clientSecret: flags["oauth-client-secret"],
      callbackPort: port === undefined ? undefined : Number(port),
      clientName: flags["oauth-client-name"],
      clientRegistration: flags["oauth-client-registration"],
    }),
    exposure: flags.exposure,
    description: flags.description,
  });
}

/** Reads the words after our `add`, or Pi's. */
export function parseAddArguments(words: string[]): AddArguments {
  const parsed = readAddArguments(words, {});

  if (parsed.flags.pick !== undefined && parsed.name !== "-")
    throw new UsageFailure("--pick is only for a snippet", USAGE);

  return { ...parsed, entry: moveLeadingVariablesToEnv(parsed.entry, escapeShellValue) };
}

/** Unlike `parseAddArguments`, this escapes no value. `extraFlags` are those of another client. */
export function readAddArguments(words: string[], extraFlags: Record<string, Flag>): AddArguments {
  const { flags, operands } = readFlags(words, { ...ADD_FLAGS, ...extraFlags });
  const [name, ...afterName] = operands;

  if (name === "-" && afterName.length === 0) {
    refuseEntryFlags(flags);

    return { name, entry: {}, flags };
  }

  const isRemote = isWebAddress(afterName[0] ?? "") || /http|sse/.test(String(flags.transport));
  const isUrlOperand = flags.url === undefined && afterName.length === 1 && isRemote;
  const url = isUrlOperand ? afterName[0] : flags.url;
  const commandWords = isUrlOperand ? [] : afterName;
  const [command] = commandWords;

  refuseLink(String(url ?? command ?? name));

  if (!name || Boolean(url) === Boolean(command))
    throw new UsageFailure(
      "A server needs a name, and a command or a URL",
      url ? USAGE : `To find one by its name, run \`mcp-manager search\`. ${USAGE}`,
    );

  refuseFlagsOfOtherKind(flags, Boolean(url));

  return { name, entry: buildEntry(flags, url, commandWords), flags };
}
