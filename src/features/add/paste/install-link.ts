// The links behind "Install in …" buttons, which carry an entry. Nothing is fetched.
import { compact, isObject, type JsonObject, parseJson } from "../../../shared/json.ts";
import { Failure } from "../../../shared/problem.ts";
import { isInstallLink } from "../link.ts";
import type { Found } from "./found.ts";

/** The install links in Markdown or HTML, without the badges around them. */
export function installLinksIn(markup: string): string[] {
  const targets = markup.matchAll(/\]\(<?((?:[^\s()<>]|\([^\s()]*\))+)|href=["']([^"\s]+)["']/g);
  const links = [...targets].map(([, markdown, html]) => markdown ?? html ?? "");
  return links.map((link) => link.replaceAll("&amp;", "&")).filter(isInstallLink);
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** A `+` is a space only in a value that was encoded in full. Base64 often isn't. */
function valuesOf(query: string, name: string): string[] {
  const pairs = query.split("&").filter((pair) => pair.startsWith(`${name}=`));
  const values = pairs.map((pair) => pair.slice(name.length + 1));
  return values.map((value) => decoded(/%3A/i.test(value) ? value.replaceAll("+", " ") : value));
}

/** JSON that is as it stands, encoded once more, or in base64. */
function jsonIn(text: string = ""): unknown {
  const base64 = /^[\w+/=-]+$/.test(text) ? Buffer.from(text, "base64").toString() : "";
  const forms = [text, decoded(text), base64, decoded(base64)];
  return forms.map((form) => parseJson(form)).find((value) => typeof value === "object");
}

/** Goose spells the entry out, and lists each variable as `NAME=what it is for`. */
function gooseEntry(query: string): JsonObject | undefined {
  const [[command], [url]] = [valuesOf(query, "cmd"), valuesOf(query, "url")];
  const blanks = (name: string): JsonObject =>
    Object.fromEntries(valuesOf(query, name).map((pair) => [pair.split("=")[0], "<your value>"]));
  if (!command && !url) return undefined;
  return compact({
    command,
    args: valuesOf(query, "arg"),
    env: blanks("env"),
    url,
    headers: blanks("header"),
  });
}

function entryIn(link: string, query: string): unknown {
  if (/^goose:|\/goose\/extension/.test(link)) return gooseEntry(query);
  const [config] = valuesOf(query, "config");
  const whole = config === undefined ? jsonIn(decoded(query)) : jsonIn(config);
  if (!isObject(whole) || !isObject(whole.config)) return whole;
  const { config: inner, ...rest } = whole;
  return { ...rest, ...inner };
}

export function fromInstallLink(link: string, readJson: (text: string) => Found[]): Found[] {
  const query = /\?(.*)/s.exec(link)?.[1] ?? "";
  const [inner = ""] = valuesOf(query, "url");
  if (isInstallLink(inner)) {
    // What follows an inner link that wasn't encoded is that link's own.
    const isEncoded = !/^url=[\w-]+:/.test(query);
    return fromInstallLink(isEncoded ? inner : query.slice("url=".length), readJson);
  }
  if (/^[^?]*mcp\/by-name\//.test(link))
    throw new Failure(
      "That link only names an entry in the MCP Registry",
      "Give that name to `mcp-manager install`, or search for it in the manager.",
    );
  const entry = entryIn(link, query);
  if (!isObject(entry))
    throw new Failure(
      "That link holds no server's entry that can be read",
      "Copy the whole link, or paste the README's mcpServers block.",
    );
  const inputs = jsonIn(valuesOf(query, "inputs")[0]);
  const [name] = valuesOf(query, "name");
  const servers = readJson(JSON.stringify({ inputs, ...entry }));
  return servers.length === 1 && name ? servers.map((server) => ({ ...server, name })) : servers;
}
