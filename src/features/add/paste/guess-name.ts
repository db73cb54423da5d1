import { literalSecrets, MASK, maskJson } from "../../../secrets/mask.ts";
import { arrayOr, type JsonObject, stringOr } from "../../../shared/json.ts";
import { operandsOf, programOf } from "../../../shared/launchers.ts";
import { toServerName } from "../../../shared/naming.ts";
import { isWebAddress } from "../link.ts";

const isGeneric = (part: string): boolean =>
  /^(?:mcp|server|servers|api|www|index|main|dist|build|src|bin|latest|)$/i.test(part);

function namesInAddress(address: string): string[] {
  const host = /\/\/(?:[^/]*@)?([^/:?#]*)/.exec(address)?.[1] ?? "";
  const labels = host.toLowerCase().split(".").slice(0, -1);
  const named = labels.filter((label) => !isGeneric(label) && !/^\d+$/.test(label));
  return [...named.toReversed(), "local"];
}

function namesInPath(path: string): string[] {
  const parts = path.replace(/(?<=.)(?:[@:]|==)[\w.:-]*$|\.\w{2,3}$/, "").split(/[/\\@]/);
  const stem = (part: string): string =>
    part
      .split(/[-_]/)
      .filter((word) => !isGeneric(word))
      .join("-");
  return parts.map(stem).filter(Boolean).toReversed();
}

/**
 * `@acme/server-notes@latest` and `https://mcp.notes.dev/mcp` both give `notes`. Names go to the model, so only the
 * masked entry is read, and a secret from one field isn't taken from another.
 */
export function guessName(entry: JsonObject): string {
  const secrets = literalSecrets(entry, ["named", "shape", "header", "unknown"]);
  const hide = (text: string): string =>
    secrets.reduce(
      (rest, secret) => (secret.length < 3 ? rest : rest.replaceAll(secret, MASK)),
      text,
    );
  const { url, command = "", args } = maskJson(entry);
  const words = arrayOr(args).map((arg) => hide(String(arg)));
  const program = hide(String(command));
  const [target = ""] = operandsOf(program, words);
  const address = stringOr(url) ?? (target.startsWith("mcp-remote") && words.find(isWebAddress));
  const names = address ? namesInAddress(hide(address)) : namesInPath(target);
  const name = [...names, programOf(program)].find(
    (each) => !each.includes(MASK) && !/[=<{]/.test(each),
  );
  return toServerName(name ?? "");
}
