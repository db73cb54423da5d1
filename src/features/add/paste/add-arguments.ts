// Reads the command line of `mcp-manager add` and of `pi mcp add`.

import { type ParseArgsOptionsConfig, parseArgs } from "node:util";
import { type JsonObject, mapValues, omitEmptyValues } from "../../../shared/json.ts";
import { getErrorMessage, UsageFailure } from "../../../shared/problem.ts";
import { isInstallLink, isWebAddress, refuseLink } from "../link.ts";
import { ADD_FLAGS, type Flag } from "./add-flags.ts";
import { escapeShellValue, moveLeadingVariablesToEnv } from "./variables.ts";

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
