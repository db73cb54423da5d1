import type { Places } from "../../files/places.ts";
import type { Pasted } from "../../model/incoming.ts";
import { compact, isObject, type JsonObject, objectOr, stringOr } from "../../model/json.ts";
import { LIMITS } from "../../model/limits.ts";
import { maskText } from "../../model/mask.ts";
import { isValidServerName, toServerName } from "../../model/naming.ts";
import { Failure } from "../../model/problem.ts";
import { isWebUrl } from "../../model/url.ts";
import { splitWords } from "../../model/words.ts";
import { flattenAddress } from "../entry.ts";
import { parseAddArguments } from "./add-arguments.ts";
import { type Client, guessClient } from "./clients.ts";
import { convertEntry } from "./convert.ts";
import { guessName, LAUNCHER } from "./guess-name.ts";
import { parseForeign } from "./parse.ts";

interface Raw {
  name: string | undefined;
  raw: JsonObject;
  /** Undefined when it is in Pi's spelling already. */
  client: Pick<Client, "syntax" | "millisecondTimeout"> | undefined;
  toProject?: boolean;
}

const SNIPPET = "The snippet";
const HELP = "Paste an mcpServers block, a URL, an npx or uvx line, or an `mcp add` line.";
const ANYONE = { syntax: "any" } as const;
const OTHER_FLAGS = {
  scope: { value: "scope", short: "s", help: "" },
  "client-secret": { help: "" },
  "client-id": { value: "id", help: "" },
  "callback-port": { value: "port", help: "" },
};

/** Reads whatever a README gives for adding a server. Throws a Failure when it holds none. */
export function parseSnippet(pasted: string, places: Places): Pasted[] {
  if (pasted.length > LIMITS.configBytes)
    throw new Failure("The snippet is larger than 10 MB", HELP);
  const text = pasted
    .replace(/\r\n?/g, "\n")
    .replace(/^[ \t]*```.*$/gm, "")
    .replaceAll("\u00a0", " ")
    .trim();
  const isToml = /^[ \t]*\[mcp_servers\b/m.test(text);
  const servers =
    isToml || /^(?:[{"“]|\/[/*])/.test(text)
      ? fromConfig(text, places, isToml)
      : fromLine(text, places);
  if (servers.length === 0) throw new Failure("No server was found in the snippet", HELP);
  return servers.map(({ name, raw, client, toProject = false }) => {
    const notes = new Set<string>();
    const entry = client
      ? convertEntry(raw, { ...client, places, toProject, asksForInputs: true, notes })
      : raw;
    const given = name ?? guessName(entry);
    return {
      name: isValidServerName(given) ? given : toServerName(given),
      entry,
      notes: [...notes].map((note) => maskText(note)),
      toProject,
    };
  });
}

function fromConfig(text: string, places: Places, isToml: boolean = false): Raw[] {
  const isFragment =
    !isToml &&
    !text
      .replace(/^\s*\/\/.*$/gm, "")
      .trimStart()
      .startsWith("{");
  const file = parseForeign(isFragment ? `{${text}\n}` : text, SNIPPET, isToml);
  const { command, url } = flattenAddress(file);
  if ([command, url].some((address) => address && !isObject(address))) {
    const { name, ...raw } = file;
    return [{ name: stringOr(name), raw, client: ANYONE }];
  }
  const client = guessClient(file);
  const servers = client.servers(file, { path: SNIPPET, places, read: () => ({}) });
  return Object.entries(servers).map(([name, raw]) => ({ name, raw: objectOr(raw), client }));
}

/** An escape, a quoted string, a placeholder such as <your key>, or a variable. */
const SHELL_PIECE = /\\.|'[^']*'|"(?:[^"\\]|\\.)*"|<[A-Za-z][\w -]{1,60}>|\$[A-Za-z_]\w*/gs;

/** Keeps a placeholder as one word, and marks the variables that a shell would have expanded. */
function forSplitting(piece: string): string {
  if (piece.startsWith("<")) return `'${piece}'`;
  if (piece.startsWith("'")) return piece;
  return piece.replace(/\\.|\$([A-Za-z_]\w*)/gs, (part, name?: string) =>
    name ? `\${${name}}` : part,
  );
}

function shellWords(text: string): string[] {
  const line = text
    .replace(new RegExp(`${SHELL_PIECE.source}|(?<!\\S)#[^\\n]*`, "gs"), (piece) =>
      piece.startsWith("#") ? "" : piece,
    )
    .replace(/\\[ \t]*\n/g, " ")
    .trim()
    .replace(/^(?:[$>] +|`(?=.*`$))|`$/g, "");
  const bare = line.replace(SHELL_PIECE, (piece) => (/^".*[^\\]\$\(/s.test(piece) ? "$(" : "x"));
  if (/\n|(?:^| )(?:&&|\|\|?|;|>)(?: |$)|; |\$\(/.test(bare)) {
    const next = "Paste only the command that starts the server.";
    throw new Failure("The snippet holds more than one command, or needs a shell", next);
  }
  try {
    return splitWords(line.replace(SHELL_PIECE, forSplitting));
  } catch {
    throw new Failure("The snippet has a quote that is never closed", "Copy the whole command.");
  }
}

/** Claude Code takes `-e A=1 B=2` for `-e A=1 -e B=2`. */
function repeatFlags(words: string[]): string[] {
  const result: string[] = [];
  for (const word of words) {
    const continues =
      /^(?:-e|--env)$/.test(result.at(-2) ?? "") && /^\w+=/.test(word) && !result.includes("--");
    result.push(...(continues ? ["-e", word] : [word]));
  }
  return result;
}

function fromLine(line: string, places: Places): Raw[] {
  const text = line.replace(/^(?=(?:localhost|127\.0\.0\.1):\d+\S*$)/, "http://");
  if (isWebUrl(text) && !/\s/.test(text.replace(/<[^<>]*>/g, "")))
    return [{ name: undefined, raw: { url: text }, client: ANYONE }];
  const words = shellWords(text);
  const [program = "", second, third] = words;
  if (words.some((word) => word.startsWith("@smithery/cli")) && words.includes("install"))
    throw new Failure(
      "That line runs an installer for other clients",
      "Paste the README's mcpServers block instead.",
    );
  if (second === "--add-mcp") return fromConfig(third ?? "", places);
  if (second === "mcp" && third === "add-json") {
    const at = words.findIndex((word) => word.startsWith("{"));
    const toProject = /(?:--scope|-s)[ =]project\b/.test(words.toSpliced(at, 1).join(" "));
    return fromConfig(words[at] ?? "", places).map((server) => ({
      ...server,
      name: words[at - 1],
      toProject,
    }));
  }
  const after =
    second === "mcp" && third === "add" ? 3 : program === "mcp-manager" && second === "add" ? 2 : 0;
  if (after > 0) {
    const { name, entry, flags } = parseAddArguments(repeatFlags(words.slice(after)), OTHER_FLAGS);
    const isPi = program === "pi" || program === "mcp-manager";
    return [
      {
        name,
        raw: entry,
        client: isPi ? undefined : ANYONE,
        toProject: flags.local === true || flags.scope === "project",
      },
    ];
  }
  const rest = program === "env" ? words.slice(1) : words;
  const start = rest.findIndex((word) => !/^[A-Za-z_]\w*=/.test(word));
  const [command = "", ...args] = rest.slice(start);
  const env = Object.fromEntries(rest.slice(0, start).map((word) => word.split(/=(.*)/s, 2)));
  return start >= 0 && LAUNCHER.test(command)
    ? [{ name: undefined, raw: compact({ command, args, env }), client: ANYONE }]
    : [];
}
