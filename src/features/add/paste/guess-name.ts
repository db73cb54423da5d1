import { findLiteralSecrets, MASK, maskJson } from "../../../secrets/mask.ts";
import { arrayOr, type JsonObject, stringOr } from "../../../shared/json.ts";
import { getProgramName, listOperands } from "../../../shared/launchers.ts";
import { toServerName } from "../../../shared/naming.ts";
import { isWebAddress } from "../link.ts";

const isGenericWord = (word: string): boolean =>
  /^(?:mcp|server|servers|api|www|index|main|dist|build|src|bin|latest|)$/i.test(word);

/** Best first. */
function suggestNamesFromUrl(url: string): string[] {
  const host = /\/\/(?:[^/]*@)?([^/:?#]*)/.exec(url)?.[1] ?? "";
  const labels = host.toLowerCase().split(".").slice(0, -1);
  const names = labels.filter((label) => !isGenericWord(label) && !/^\d+$/.test(label));

  return [...names.toReversed(), "local"];
}

const removeGenericWords = (name: string): string =>
  name
    .split(/[-_]/)
    .filter((word) => !isGenericWord(word))
    .join("-");

const VERSION_OR_EXTENSION = /(?<=.)(?:[@:]|==)[\w.:-]*$|\.\w{2,3}$/;

/** Best first. `target` is a package, an image or a script. */
function suggestNamesFromTarget(target: string): string[] {
  const parts = target.replace(VERSION_OR_EXTENSION, "").split(/[/\\@]/);

  return parts.map(removeGenericWords).filter(Boolean).toReversed();
}

/**
 * `@acme/server-notes@latest` and `https://mcp.notes.dev/mcp` both give `notes`.
 * The model sees a server's name, so no part of the name may come from a secret.
 */
export function guessName(entry: JsonObject): string {
  // A token in `env` may be in `args` too, where it doesn't look like a secret.
  const secrets = findLiteralSecrets(entry, ["named", "shape", "header", "unknown"]);
  const maskSecrets = (text: string): string =>
    secrets
      .filter((secret) => secret.length >= 3)
      .reduce((masked, secret) => masked.replaceAll(secret, MASK), text);

  const masked = maskJson(entry);
  const command = maskSecrets(String(masked.command ?? ""));
  const args = arrayOr(masked.args).map((arg) => maskSecrets(String(arg)));
  const [target = ""] = listOperands(command, args);

  const bridgedUrl = target.startsWith("mcp-remote") ? args.find(isWebAddress) : undefined;
  const url = stringOr(masked.url) ?? bridgedUrl;
  const names = url ? suggestNamesFromUrl(maskSecrets(url)) : suggestNamesFromTarget(target);

  const isUsable = (name: string): boolean => !name.includes(MASK) && !/[=<{]/.test(name);

  return toServerName([...names, getProgramName(command)].find(isUsable) ?? "");
}
