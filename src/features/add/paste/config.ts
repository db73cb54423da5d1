// A client's config file, or a piece of one.

import { guessClient } from "../../../clients/table.ts";
import { flattenAddress } from "../../../config/entry.ts";
import type { Input } from "../../../config/incoming.ts";
import { looksLikeServer } from "../../../config/server-list.ts";
import type { Places } from "../../../shared/files/places.ts";
import {
  arrayOr,
  compact,
  holds,
  isObject,
  type JsonObject,
  objectOr,
  stringOr,
} from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { bundleFailure } from "../link.ts";
import { ELISION, parseJsonPiece, SNIPPET } from "./documents.ts";
import { ANYONE, type Found, withShellSpellings } from "./found.ts";

export const noServer = (cause?: string): Failure =>
  new Failure(
    "No server was found in the snippet",
    "Paste an mcpServers block, a URL, an install link, an npx or uvx line, or an `mcp add` line.",
    { cause: cause?.replace(/^\w/, (letter) => letter.toLowerCase()) },
  );

/** The wrappers that import knows. */
const KNOWN = /^(?:mcp[-_]?servers|servers|mcp)$/i;
/** Such as Zed's `context_servers`, and Amp's `amp.mcpServers`. */
const WRAPPER = /(?:^|\.)(?:mcp[-_.]?servers|context_servers)$/i;
const RESTRICTS = /permission|disable|exclude|deny|allow|tools|profiles|sandbox/i;

/** Some clients keep a list, with the name inside each entry. */
function byName(servers: unknown): unknown {
  if (!Array.isArray(servers)) return servers;
  const entries = servers.map(objectOr).map(({ name, ...raw }) => [stringOr(name), raw] as const);
  if (new Set(entries.flatMap(([name]) => name ?? [])).size < entries.length)
    throw new Failure(
      "The listed servers don't each have a name of their own",
      'Give each a "name".',
    );
  return Object.fromEntries(entries);
}

/** Every wrapper at any depth, and the other keys on the way to it. */
function wrappersIn(holder: JsonObject): { servers: unknown; beside: string[] }[] {
  return Object.entries(holder).flatMap(([key, value]) => {
    const found = WRAPPER.test(key)
      ? [{ servers: value, beside: [] }]
      : wrappersIn(objectOr(value));
    if (found.length === 0) return [];
    const others = Object.keys(holder).filter(
      (other) => other !== key && restricts(other, holder[other]),
    );
    return found.map(({ servers, beside }) => ({ servers, beside: [...beside, ...others] }));
  });
}

const restricts = (key: string, value: unknown): boolean =>
  RESTRICTS.test(key) ||
  holds(value, (inner) =>
    Object.keys(objectOr(inner)).some((name) =>
      /^(?:permissions?|profiles|excluded|allowed|approveTools)$/.test(name),
    ),
  );

/** Gemini CLI's `mcp` holds lists of names instead. */
const holdsServers = (key: string, value: unknown): boolean =>
  KNOWN.test(key) && (key !== "mcp" || "servers" in objectOr(value));

function refuseRestrictions([key]: string[]): void {
  if (key)
    throw new Failure(
      `"${key}" in the snippet may restrict its servers, and can't be carried`,
      "Paste the servers without it, then hide the tools in the manager.",
    );
}

/** The file in a shape that import reads. */
function unwrapped(file: JsonObject): JsonObject {
  const known = Object.keys(file).filter((key) => KNOWN.test(key));
  if (known.length > 0)
    return { ...file, ...Object.fromEntries(known.map((key) => [key, byName(file[key])])) };
  const [wrapper, second] = wrappersIn(file);
  if (second) throw new Failure("The snippet holds several lists of servers", "Paste one of them.");
  if (wrapper) {
    refuseRestrictions(wrapper.beside);
    return { mcpServers: byName(wrapper.servers) };
  }
  // A package.json or a tool's arguments may have a "url" somewhere too.
  const { inputs, $schema, ...servers } = file;
  if (!Object.values(servers).every(looksLikeServer))
    throw noServer('It has no entry with a "command" or a "url"');
  return { mcpServers: servers };
}

/** Zed's older form is `"command": {"path": …}`. Its `source` only says that there is a command. */
function withoutZedForm(raw: JsonObject): JsonObject {
  const { command, source, ...rest } = raw;
  const { path, ...inner } = objectOr(command);
  if (path) return { command: path, ...inner, ...rest };
  return source === "custom" ? { ...compact({ command }), ...rest } : raw;
}

/** VS Code's prompts. */
function inputsOf(file: JsonObject): Record<string, Input> {
  const declared = arrayOr(file.inputs ?? objectOr(file.mcp).inputs).map(objectOr);
  return Object.fromEntries(
    declared.map(({ id, description, password, options, default: preset }) => {
      const choices = arrayOr(options).map((option) => String(objectOr(option).value ?? option));
      const input: Input = {
        description: stringOr(description),
        required: true,
        secret: password === true,
        default: stringOr(preset),
        choices: choices.length > 0 ? choices : undefined,
      };
      return [String(id), input];
    }),
  );
}

function serversIn(file: JsonObject, places: Places): Found[] {
  if (objectOr(file.server).mcp_config) throw bundleFailure();
  const { command, url } = flattenAddress(file);
  if ([command, url].some((address) => address && !looksLikeServer(address))) {
    const { name, inputs, ...raw } = file;
    return [{ name: stringOr(name), raw, client: ANYONE }];
  }
  const whole = unwrapped(file);
  const client = guessClient(whole);
  if (client.id === "file")
    refuseRestrictions(
      Object.keys(whole).filter(
        (key) => !holdsServers(key, whole[key]) && restricts(key, whole[key]),
      ),
    );
  const servers = client.servers(whole, { path: SNIPPET, places, read: () => ({}) });
  return Object.entries(servers).map(([name, raw]) => ({ name, raw: objectOr(raw), client }));
}

export function fromFile({ [ELISION]: _, ...file }: JsonObject, places: Places): Found[] {
  const inputs = inputsOf(file);
  const servers = serversIn(file, places).filter(({ name }) => name !== ELISION);
  if (servers.length === 0) throw noServer();
  return servers.map((server) => {
    if (holds(server.raw, (value) => isObject(value) && ELISION in value))
      throw new Failure("Part of an entry is left out, as ...", "Paste the whole entry.");
    const raw = withoutZedForm(server.raw);
    return {
      ...server,
      inputs,
      raw: server.client?.syntax === "any" ? withShellSpellings(raw, places) : raw,
    };
  });
}

/** The JSON in a link, or in a client's command. */
export const fromConfig = (text: string, places: Places): Found[] =>
  fromFile(parseJsonPiece(text), places);
