import { arrayOr, type JsonObject } from "../../model/json.ts";
import { toServerName } from "../../model/naming.ts";
import { isWebUrl } from "../../model/url.ts";

/** What the command lines in READMEs begin with. */
export const LAUNCHER =
  /^(?:npx|uvx?|bunx?|pnpx|pnpm|yarn|pipx|node|deno|python3?|docker|podman|java|dotnet|dnx|go|cargo|cmd)$|^[~.]*\/|mcp/;

/** `@acme/server-notes@latest` and `https://mcp.notes.dev/mcp` both give `notes`. */
export function guessName({ url, command, args }: JsonObject): string {
  const isGeneric = (part: string): boolean =>
    /^(?:mcp|server|servers|api|www|index|main|dist|build|src|bin|latest|)$/i.test(part);
  const words = arrayOr(args).map(String);
  const address =
    url ?? (words.some((word) => word.startsWith("mcp-remote")) ? words.find(isWebUrl) : undefined);
  if (address) {
    const labels = (URL.parse(String(address))?.hostname ?? "").split(".");
    return (
      labels.slice(0, -1).findLast((label) => !isGeneric(label) && !/^\d+$/.test(label)) ?? "local"
    );
  }
  const operands = words.filter(
    (arg, at) =>
      !/^-|^(?:run|dlx|x)$|=|^[A-Z_]+$/.test(arg) &&
      !/^--(?:from|with|python)$/.test(words[at - 1] ?? ""),
  );
  const program = String(command ?? "");
  const launches = /^[a-z]{2,6}3?$/.test(program) && LAUNCHER.test(program);
  const target =
    (launches &&
      (operands.find((arg) => /mcp/i.test(arg) && !/^(?:npx|uvx)$/.test(program)) ??
        operands[0])) ||
    program;
  const parts = target.replace(/(?<=.)[@:][\w.-]*$|\.\w{2,3}$/, "").split(/[/\\@]/);
  const stems = parts.map((part) =>
    part
      .split(/[-_]/)
      .filter((word) => !isGeneric(word))
      .join("-"),
  );
  return toServerName(stems.findLast(Boolean) ?? "server");
}
