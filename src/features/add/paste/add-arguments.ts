import { parseArgs } from "node:util";
import { compact, type JsonObject } from "../../../shared/json.ts";
import { messageOf, UsageFailure } from "../../../shared/problem.ts";
import { isInstallLink, isWebAddress, refuseLink } from "../link.ts";
import { escapeAssigned, withLeadingVariables } from "./variables.ts";

export interface Flag {
  help: string;
  /** The name of its value. A flag without one is a switch. */
  value?: string;
  short?: string;
  multiple?: true;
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

function pairsOf(flag: string, given: unknown): JsonObject {
  return Object.fromEntries(
    ((given ?? []) as string[]).map((pair) => {
      const [, key, value] =
        (flag === "header" ? /^([^=:]+)(?:=|: *)(.*)$/s : /^([^=]+)=(.*)$/s).exec(pair) ?? [];
      if (!key)
        throw new UsageFailure(`--${flag} takes KEY=VALUE`, `For example: --${flag} NAME=value.`);
      return [key, value];
    }),
  );
}

function readFlags(
  words: string[],
  known: Record<string, Flag>,
): { flags: AddArguments["flags"]; operands: string[] } {
  const options = Object.fromEntries(
    Object.entries(known).map(([name, { value, short, multiple = false }]) => [
      name,
      { type: value ? "string" : "boolean", multiple, ...(short ? { short } : {}) } as const,
    ]),
  );
  // Our flags end where the server's command begins, with or without `--`.
  const { tokens } = parseArgs({ args: words, options, strict: false, tokens: true });
  const second = tokens.filter(({ kind }) => kind === "positional")[1];
  const isAddress = (word: string): boolean => isWebAddress(word) || isInstallLink(word);
  const end = second && !isAddress(words[second.index] ?? "") ? second.index : words.length;
  if (words.slice(end).includes("--dry-run") && !words.includes("--"))
    throw new UsageFailure(
      "--dry-run comes after the server's command",
      "Put it before, or put -- before the command.",
    );
  try {
    const { values, positionals } = parseArgs({
      args: words.slice(0, end),
      options,
      allowPositionals: true,
    });
    return { flags: values, operands: [...positionals, ...words.slice(end)] };
  } catch (error) {
    throw new UsageFailure(messageOf(error).split(/\.\s/)[0] ?? "", USAGE);
  }
}

/** With a snippet they would be ignored, and `--exposure hidden` must not be. */
function refuseEntryFlags(flags: AddArguments["flags"]): void {
  const flag = Object.keys(flags).find(
    (name) =>
      ADD_FLAGS[name]?.only || ["url", "transport", "exposure", "description"].includes(name),
  );
  if (flag)
    throw new UsageFailure(`--${flag} can't be used with a snippet`, "Put it in the snippet.");
}

/** Reads the words after our `add`, or Pi's. */
export function parseAddArguments(words: string[]): AddArguments {
  const added = readAddArguments(words, {});
  if (added.flags.pick !== undefined && added.name !== "-")
    throw new UsageFailure("--pick is only for a snippet", USAGE);
  return { ...added, entry: withLeadingVariables(added.entry, escapeAssigned) };
}

/** Leaves every value as it is written. `more` holds another client's flags. */
export function readAddArguments(words: string[], more: Record<string, Flag>): AddArguments {
  const { flags, operands } = readFlags(words, { ...ADD_FLAGS, ...more });
  const [name, ...rest] = operands;
  if (name === "-" && rest.length === 0) {
    refuseEntryFlags(flags);
    return { name, entry: {}, flags };
  }
  const isRemote = isWebAddress(rest[0] ?? "") || /http|sse/.test(String(flags.transport));
  const url = flags.url ?? (rest.length === 1 && isRemote ? rest.pop() : undefined);
  const [command, ...args] = rest;
  refuseLink(String(url ?? command ?? name));
  if (!name || !url === !command)
    throw new UsageFailure(
      "A server needs a name, and a command or a URL",
      url ? USAGE : `To find one by its name, run \`mcp-manager search\`. ${USAGE}`,
    );
  const misplaced = Object.keys(flags).find(
    (flag) => ADD_FLAGS[flag]?.only === (url ? "stdio" : "http"),
  );
  if (misplaced)
    throw new UsageFailure(
      `--${misplaced} is only for a server with a ${url ? "command" : "URL"}`,
      USAGE,
    );

  const bearer = flags["bearer-token-env-var"];
  const port = flags["oauth-callback-port"] ?? flags["callback-port"];
  const entry = compact({
    type: flags.transport === (url ? "http" : "stdio") ? undefined : flags.transport,
    command,
    args,
    env: pairsOf("env", flags.env),
    cwd: flags.cwd,
    url,
    headers: {
      ...pairsOf("header", flags.header),
      ...(bearer ? { Authorization: `Bearer \${${bearer}}` } : {}),
    },
    oauth: compact({
      clientId: flags["oauth-client-id"] ?? flags["client-id"],
      clientSecret: flags["oauth-client-secret"],
      callbackPort: port === undefined ? undefined : Number(port),
      clientName: flags["oauth-client-name"],
      clientRegistration: flags["oauth-client-registration"],
    }),
    exposure: flags.exposure,
    description: flags.description,
  });
  return { name, entry, flags };
}
