// What a form's field shows while the user types. Each character of a secret becomes a dot, so the caret stays in place.
import type { Field } from "../shared/form.ts";
import { parseJson } from "../shared/json.ts";
import { maskText } from "./mask.ts";
import { findPasswordNames, isPassword } from "./passwords.ts";
import { isSecretName } from "./secret-names.ts";

const VARIABLE = /^["']?(?:Bearer )?\$\{\w*\}?["']?$/;

const NAME_AND_VALUE =
  /(?<=^|[\s"'])([\w.-]+)=((?:"[^"]*"?|'[^']*'?|[^\s"']|(?<=Bearer|Basic) )*)/g;

/** `://name:text` with no `@` after it yet. It is either a user and a password, or a host and a port. */
const UNFINISHED_LOGIN = /(?<=:\/\/)([^\s/:["']*):([^\s@"']+)(?![^\s"'])/g;

/** A JSON member whose value is a string, or a list of strings. The value may be unfinished. */
const JSON_MEMBER =
  /("(?:[^"\\]|\\.)*")(\s*:\s*)("(?:[^"\\]|\\.?)*"?|\[(?:[\s,]*"(?:[^"\\]|\\.?)*"?)+)/g;

const toDots = (text: string): string => "•".repeat(text.length);

const hideUnlessVariable = (text: string): string => (VARIABLE.test(text) ? text : toDots(text));

/** Digits alone could be the start of a password, so they count as a port only after what is plainly a host. */
function isHostAndPort(name: string, afterColon: string): boolean {
  if (/^(?:\d{1,5}[/?]|\$\{\w*(?:\}|$))/.test(afterColon)) return true;

  // In `${HOST:-localhost}`, the colon belongs to the variable.
  if (/\$\{\w*$/.test(name)) return true;

  return /^\d{1,5}$/.test(afterColon) && /[.@}]|^localhost$/.test(name);
}

/** For a command line, an address or `NAME=value` words. */
function hideSecretValues(text: string): string {
  const withoutNamed = text.replace(NAME_AND_VALUE, (pair, name: string, value: string) => {
    const isHeader = /^\w+-/.test(name);

    return isSecretName(name) || isHeader ? `${name}=${hideUnlessVariable(value)}` : pair;
  });

  const withoutLogins = withoutNamed.replace(
    UNFINISHED_LOGIN,
    (login, name: string, afterColon: string) =>
      isHostAndPort(name, afterColon) ? login : `${name}:${toDots(afterColon)}`,
  );

  return maskText(withoutLogins, hideUnlessVariable);
}

function hidePasswordsInJson(text: string, names: Set<string>): string {
  return text.replace(JSON_MEMBER, (member, name: string, colon: string, value: string) => {
    if (!names.has(String(parseJson(name)))) return member;

    return name + colon + value.replace(/(?<=^\[?\s*").*?(?="?$)/s, toDots);
  });
}

export function hideTypedSecrets(
  { kind, secret, initial, bounds = {} }: Field,
  text: string,
): string {
  if (isPassword(bounds)) return toDots(text);
  if (kind === "json") return hidePasswordsInJson(text, findPasswordNames(bounds));

  // A form that edits a config starts from values that are masked already.
  if (!secret || text === initial) return text;

  return secret === "values" ? hideSecretValues(text) : hideUnlessVariable(text);
}
