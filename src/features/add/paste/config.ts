// Reads the servers in a pasted config file of any client, or in a piece of one.

import { guessClient } from "../../../clients/guess-client.ts";
import {
  KNOWN_WRAPPER,
  listRestrictingKeys,
  mayRestrict,
} from "../../../clients/read/unknown-settings.ts";
import { flattenAddress } from "../../../config/entry.ts";
import type { SnippetInput } from "../../../config/incoming.ts";
import { looksLikeServer } from "../../../config/server-list.ts";
import type { Places } from "../../../shared/files/places.ts";
import {
  arrayOr,
  isObject,
  type JsonObject,
  objectOr,
  omitEmptyValues,
  someNestedValue,
  stringOr,
} from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { createBundleFailure } from "../link.ts";
import { ELLIPSIS_KEY, SNIPPET_LABEL } from "./documents.ts";
import { ANY_CLIENT, expandShellSyntax, type SnippetServer } from "./snippet-server.ts";

export const createNoServerFailure = (cause?: string): Failure =>
  new Failure(
    "No server was found in the snippet",
    "Paste an mcpServers block, a URL, an install link, an npx or uvx line, or an `mcp add` line.",
    { cause: cause?.replace(/^\w/, (letter) => letter.toLowerCase()) },
  );

/** The wrappers of other clients, such as Zed's `context_servers` and Amp's `amp.mcpServers`. */
const OTHER_WRAPPER = /(?:^|\.)(?:mcp[-_.]?servers|context_servers)$/i;

/** Adding the servers without such a setting could free a tool that the snippet restricts. */
function refuseRestrictingKeys([key]: string[]): void {
  if (key)
    throw new Failure(
      `"${key}" in the snippet may restrict its servers, and mcp-manager can't apply it`,
      "Paste the servers without it, then hide the tools in the manager or with `mcp-manager expose`.",
    );
}

/** Some clients keep servers in a list, with the name inside each entry. */
function keyServersByName(servers: unknown): unknown {
  if (!Array.isArray(servers)) return servers;

  const entries = servers.map(objectOr).map(({ name, ...raw }) => [stringOr(name), raw] as const);
  const names = new Set(entries.flatMap(([name]) => name ?? []));

  if (names.size < entries.length)
    throw new Failure(
      "The listed servers don't each have a name of their own",
      'Give each a different "name".',
    );

  return Object.fromEntries(entries);
}

interface Wrapper {
  servers: unknown;
  /** The keys beside it, or beside one of its parents, that may restrict its servers. */
  restrictingKeys: string[];
}

/** Finds wrappers at any depth. */
function findOtherWrappers(parent: JsonObject): Wrapper[] {
  return Object.entries(parent).flatMap(([key, value]) => {
    const wrappers = OTHER_WRAPPER.test(key)
      ? [{ servers: value, restrictingKeys: [] }]
      : findOtherWrappers(objectOr(value));
    if (wrappers.length === 0) return [];

    const siblings = Object.keys(parent).filter(
      (sibling) => sibling !== key && mayRestrict(sibling, parent[sibling]),
    );

    return wrappers.map(({ servers, restrictingKeys }) => ({
      servers,
      restrictingKeys: [...restrictingKeys, ...siblings],
    }));
  });
}

/** Gives the file a wrapper that one of our clients reads. */
function normalizeWrappers(file: JsonObject): JsonObject {
  const knownKeys = Object.keys(file).filter((key) => KNOWN_WRAPPER.test(key));
  if (knownKeys.length > 0) {
    const lists = knownKeys.map((key) => [key, keyServersByName(file[key])]);

    return { ...file, ...Object.fromEntries(lists) };
  }

  const [wrapper, secondWrapper] = findOtherWrappers(file);
  if (secondWrapper)
    throw new Failure("The snippet holds several lists of servers", "Paste one of them.");

  if (wrapper) {
    refuseRestrictingKeys(wrapper.restrictingKeys);

    return { mcpServers: keyServersByName(wrapper.servers) };
  }

  // Every value must look like a server, since a package.json has a "url" in its "repository" too.
  const { inputs, $schema, ...servers } = file;
  if (!Object.values(servers).every(looksLikeServer))
    throw createNoServerFailure('It has no entry with a "command" or a "url"');

  return { mcpServers: servers };
}

/** Zed once wrote `"command": {"path": …}`. It now writes `"source": "custom"`, which we don't need. */
function convertZedEntry(raw: JsonObject): JsonObject {
  const { command, source, ...otherFields } = raw;
  const { path, ...commandFields } = objectOr(command);

  if (path) return { command: path, ...commandFields, ...otherFields };

  return source === "custom" ? { ...omitEmptyValues({ command }), ...otherFields } : raw;
}

/** Reads the prompts that VS Code's `${input:…}` refers to. */
function readInputs(file: JsonObject): Record<string, SnippetInput> {
  const declared = arrayOr(file.inputs ?? objectOr(file.mcp).inputs).map(objectOr);

  const inputs = declared.map(({ id, description, password, options, default: defaultValue }) => {
    const choices = arrayOr(options).map((option) => String(objectOr(option).value ?? option));
    const input: SnippetInput = {
      description: stringOr(description),
      required: true,
      secret: password === true,
      default: stringOr(defaultValue),
      choices: choices.length > 0 ? choices : undefined,
    };

    return [String(id), input];
  });

  return Object.fromEntries(inputs);
}

/** A file with a "command" or "url" at the top is one entry, unless that key is a server's name. */
function isSingleEntry(file: JsonObject): boolean {
  const { command, url } = flattenAddress(file);

  return [command, url].some((address) => address && !looksLikeServer(address));
}

function findServers(file: JsonObject, places: Places): SnippetServer[] {
  const isBundleManifest = Boolean(objectOr(file.server).mcp_config);
  if (isBundleManifest) throw createBundleFailure();

  if (isSingleEntry(file)) {
    const { name, inputs, ...raw } = file;

    return [{ name: stringOr(name), raw, client: ANY_CLIENT }];
  }

  const normalized = normalizeWrappers(file);
  const client = guessClient(normalized);

  // We can apply the settings beside the servers only if we know whose they are.
  if (client.id === "file") refuseRestrictingKeys(listRestrictingKeys(normalized));

  const servers = client.readServerEntries(normalized, {
    path: SNIPPET_LABEL,
    places,
    read: () => ({}),
  });

  return Object.entries(servers).map(([name, raw]) => ({ name, raw: objectOr(raw), client }));
}

export function readConfigServers(pasted: JsonObject, places: Places): SnippetServer[] {
  const { [ELLIPSIS_KEY]: _, ...file } = pasted;
  const inputs = readInputs(file);

  const servers = findServers(file, places).filter(({ name }) => name !== ELLIPSIS_KEY);
  if (servers.length === 0) throw createNoServerFailure();

  return servers.map((server) => {
    if (someNestedValue(server.raw, (value) => isObject(value) && ELLIPSIS_KEY in value))
      throw new Failure(
        'Part of an entry is left out, and "..." is in its place',
        "Paste the whole entry.",
      );

    const raw = convertZedEntry(server.raw);
    const isFromUnknownClient = server.client?.syntax === "any";

    return { ...server, inputs, raw: isFromUnknownClient ? expandShellSyntax(raw, places) : raw };
  });
}
