// Tells a server's address from the other links in a README: install links, bundles and web pages.
import { findSurePlaceholders } from "../../shared/placeholder.ts";
import { Failure } from "../../shared/problem.ts";

/** This doesn't parse the address, since it may still have a placeholder such as `<your host>`. */
export const isWebAddress = (text: string): boolean => /^https?:\/\//i.test(text);

const EDITOR_SCHEME = /^(?:vscode(?:-insiders)?|vsweb\+mcp|cursor|lmstudio|goose|kiro):\S/i;
const INSTALL_PAGE =
  /^https?:\/\/(?:(?:insiders\.)?vscode\.dev\/redirect|[^?\s]*\/(?:install-mcp|mcp-install|mcp\/install|mcp\/add|goose\/extension)\/?\?)/i;
const BUNDLE = /^[^?#]*\.(?:mcpb|dxt)(?:[?#].*)?$/i;
const KNOWN_WEB_PAGE =
  /^https?:\/\/(?:www\.)?(?:(?:github\.com|raw\.githubusercontent\.com)\/[^/]+\/.|(?:npmjs\.(?:com|org)|pypi\.org|hub\.docker\.com|smithery\.ai|img\.shields\.io|marketplace\.visualstudio\.com|registry\.modelcontextprotocol\.io)(?:\/|$))/i;

export function tryDecode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Some READMEs encode a link's path, as in `mcp%2Finstall?…`, or all of it. */
export const decodeLinkPath = (link: string): string => link.replace(/^[^?]*/, tryDecode);

/** A link that makes another client add the server that is encoded in it. */
export function isInstallLink(text: string): boolean {
  const link = decodeLinkPath(text);

  return EDITOR_SCHEME.test(link) || INSTALL_PAGE.test(link);
}

/** Whether the text is one address, with no encoded entry and no placeholder in it. */
export const isBareAddress = (text: string): boolean =>
  isWebAddress(text) &&
  !/[\s{]/.test(text.replaceAll("${", "")) &&
  !isInstallLink(text) &&
  findSurePlaceholders(text).length === 0;

export const createBundleFailure = (): Failure =>
  new Failure(
    "That is a bundle (.mcpb or .dxt), which must be unpacked and installed to run",
    "Use the README's mcpServers block or its command instead.",
  );

/** Throws when what is about to be saved as an address or a command is a link of another kind. */
export function refuseLink(text: string): void {
  if (isInstallLink(text))
    throw new Failure(
      "That is another client's install link, not a server's address",
      "Paste it by itself into the manager, or pipe it to `mcp-manager add -`.",
    );

  if (BUNDLE.test(text)) throw createBundleFailure();

  if (KNOWN_WEB_PAGE.test(text))
    throw new Failure(
      "That is the address of a web page, not of a server",
      "Open it, and paste the mcpServers block, command or server.json that it gives.",
    );
}
