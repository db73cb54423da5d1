// In requirements.toml, an administrator lists the only servers that Codex may run.
import { arrayOr, getOwn, isObject, type JsonObject, objectOr } from "../../../shared/json.ts";
import { type SettingsReader, turnOffWhen } from "../../read/settings.ts";

function matchesValue(matcher: unknown, value: unknown): boolean {
  if (typeof value !== "string") return false;
  if (!isObject(matcher)) return matcher === value;
  if (matcher.match === "prefix") return value.startsWith(String(matcher.value));
  if (matcher.match === "regex") return new RegExp(`^(?:${matcher.expression})$`).test(value);

  return matcher.value === value;
}

function hasIdentity({ command, url }: JsonObject, entry: JsonObject): boolean {
  if (url !== undefined) return matchesValue(url, entry.url);
  if (!isObject(command)) return matchesValue(command, entry.command);

  const matchers = arrayOr(command.args);
  const args = arrayOr(entry.args);

  return (
    command.executable === entry.command &&
    matchers.length === args.length &&
    matchers.every((matcher, index) => matchesValue(matcher, args[index]))
  );
}

export const readCodexRequirements: SettingsReader = (file, { name, raw }) => {
  const { mcp_servers: allowed } = file.content;
  if (allowed === undefined) return [];

  const { identity } = objectOr(getOwn(objectOr(allowed), name));

  return turnOffWhen(!hasIdentity(objectOr(identity), raw), "mcp_servers", file);
};
