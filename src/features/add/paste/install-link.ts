// Reads the links behind "Install in …" buttons. The entry is in the link, so nothing is fetched.
import { parseClientConfig } from "../../../config/text/parse-client-config.ts";
import { isObject, type JsonObject, omitEmptyValues, parseJson } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { decodeLinkPath, isInstallLink, tryDecode } from "../link.ts";
import type { ReadJson, SnippetServer } from "./snippet-server.ts";

/** Messages have this where they would have a file's path. */
const LINK_LABEL = "The link's JSON";

const COPY_AGAIN = "Copy the whole link, or paste the README's mcpServers block.";

/** The install links in Markdown or HTML, without the badges around them. */
export function findInstallLinks(markup: string): string[] {
  const targets = markup.matchAll(/\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)|href=["']([^"\s]+)["']/g);
  const links = [...targets].map(([, markdown, html]) => markdown ?? html ?? "");

  return links.map((link) => link.replaceAll("&amp;", "&")).filter(isInstallLink);
}

/**
 * `URLSearchParams` would turn every `+` into a space, and break base64 that was not encoded.
 * So a `+` is a space only in a value that was encoded, which an encoded colon shows.
 */
function getQueryValues(query: string, name: string): string[] {
  return query
    .split("&")
    .filter((pair) => pair.startsWith(`${name}=`))
    .map((pair) => pair.slice(name.length + 1))
    .map((value) => tryDecode(/%3A/i.test(value) ? value.replaceAll("+", " ") : value));
}

/** The JSON may be plain, encoded a second time, or in base64. */
function findJsonText(value: string): string | undefined {
  const base64 = /^[\w+/=-]+$/.test(value) ? Buffer.from(value, "base64").toString() : "";
  const decodings = [value, tryDecode(value), base64, tryDecode(base64)];

  return decodings.find((text) => typeof parseJson(text) === "object");
}

/** Goose has a parameter for each field, and lists each variable as `NAME=what it is for`. */
function readGooseEntry(query: string): JsonObject | undefined {
  const [command] = getQueryValues(query, "cmd");
  const [url] = getQueryValues(query, "url");
  if (!command && !url) return undefined;

  const toPlaceholders = (parameter: string): JsonObject =>
    Object.fromEntries(
      getQueryValues(query, parameter).map((pair) => [pair.split("=")[0], "<your value>"]),
    );

  return omitEmptyValues({
    command,
    args: getQueryValues(query, "arg"),
    env: toPlaceholders("env"),
    url,
    headers: toPlaceholders("header"),
  });
}

/** Turns `{"name": …, "config": {…}}` into one object. A restriction that is in both is a repeated key. */
function flattenConfigField({ config, ...outerFields }: JsonObject): JsonObject {
  const members = [outerFields, config]
    .map((fields) => JSON.stringify(fields).slice(1, -1))
    .filter(Boolean);

  return parseClientConfig(`{${members.join(",")}}`, LINK_LABEL, false);
}

/** The JSON is the `config` parameter, or else the whole query. */
function readJsonEntry(query: string): JsonObject | undefined {
  const [config, secondConfig] = new Set(getQueryValues(query, "config"));
  if (secondConfig !== undefined) throw new Failure('The link has "config" twice', COPY_AGAIN);

  const text = findJsonText(config ?? tryDecode(query));
  if (text === undefined || !isObject(parseJson(text))) return undefined;

  const entry = parseClientConfig(text, LINK_LABEL, false);

  return isObject(entry.config) ? flattenConfigField(entry) : entry;
}

export function readInstallLink(written: string, readJson: ReadJson): SnippetServer[] {
  const link = decodeLinkPath(written);
  const query = /\?(.*)/s.exec(link)?.[1] ?? "";

  const [redirectTarget = ""] = getQueryValues(query, "url");
  if (isInstallLink(redirectTarget)) {
    // If the target was not encoded, the parameters after it are the target's too.
    const isEncoded = !/^url=[\w-]+:/.test(query);

    return readInstallLink(isEncoded ? redirectTarget : query.slice("url=".length), readJson);
  }

  if (/^[^?]*mcp\/by-name\//.test(link))
    throw new Failure(
      "That link only names an entry in the MCP Registry",
      "Give that name to `mcp-manager install`, or search for it in the manager.",
    );

  const isGooseLink = /^goose:|\/goose\/extension/.test(link);
  const entry = isGooseLink ? readGooseEntry(query) : readJsonEntry(query);
  if (!entry) throw new Failure("That link holds no server's entry that can be read", COPY_AGAIN);

  const [encodedInputs = ""] = getQueryValues(query, "inputs");
  const inputs = parseJson(findJsonText(encodedInputs) ?? "");
  const servers = readJson(JSON.stringify({ inputs, ...entry }));

  const [name] = getQueryValues(query, "name");

  return servers.length === 1 && name ? servers.map((server) => ({ ...server, name })) : servers;
}
