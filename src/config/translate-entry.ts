// Config files differ in how they write variables, commands and timeouts.
// An entry that moves to another file is translated, so that it means the same there.

import { findWrittenKey } from "../shared/fields.ts";
import { arrayOr, isObject, type JsonObject, mapValues, objectOr } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { flattenAddress } from "./entry.ts";
import type { Source } from "./server.ts";
import { escapeValue } from "./values.ts";

function translateValue(text: unknown, field: string, from: Source, to: Source): unknown {
  if (typeof text !== "string") return text;

  if (text.startsWith("!") && from.runsCommands) {
    if (to.runsCommands) return text;

    throw new Failure(
      `"${field}" is a command, which would be plain text in ${to.label}`,
      "Put a ${VARIABLE} there first, and store its value.",
    );
  }

  if (from.dialect === to.dialect) return text;

  // Pi gives a meaning to a leading `!` and a bare `$`, so these are escaped. `${NAME}` means the same in both.
  if (to.dialect === "pi")
    return text.replace(/^!|\$(?!\{(?:env:)?[A-Za-z_]\w*(?:\}|:-))/g, escapeValue);

  if (text.includes("$${"))
    throw new Failure(
      `"${field}" holds a literal \${, which can't be written in ${to.label}`,
      `Remove the $\${ from "${field}", and try again.`,
    );

  // The other way: `$$` and `$!` lose their escape, and `$NAME` becomes `${NAME}`.
  return text.replace(
    /\$([$!])|\$(?:env:)?([A-Za-z_]\w*)/g,
    (_, escaped, name) => escaped ?? `\${${name}}`,
  );
}

// These two find the field under whichever spelling the entry uses.
const getField = (entry: JsonObject, field: string): unknown => entry[findWrittenKey(field, entry)];

function setField(entry: JsonObject, field: string, value: unknown): void {
  entry[findWrittenKey(field, entry)] = value;
}

/** The only `oauth` fields in which variables and commands are resolved. */
const OAUTH_SECRET = /^(?:clientSecret|privateKey)$/i;

function translateValues(entry: JsonObject, from: Source, to: Source): void {
  for (const field of ["env", "headers", "oauth"]) {
    const values = getField(entry, field);
    if (!isObject(values)) continue;

    const translated = mapValues(values, (text, name) => {
      const isLiteral = field === "oauth" && !OAUTH_SECRET.test(name);
      return isLiteral ? text : translateValue(text, `${field}.${name}`, from, to);
    });
    setField(entry, field, translated);
  }

  const token = getField(entry, "bearerToken");
  if (token) setField(entry, "bearerToken", translateValue(token, "bearerToken", from, to));
}

function translateTimeout(entry: JsonObject, from: Source, to: Source): void {
  const timeout = getField(entry, "timeout");
  if (typeof timeout !== "number" || from.millisecondTimeouts === to.millisecondTimeouts) return;

  if (to.millisecondTimeouts && timeout >= 1) setField(entry, "timeout", timeout * 1000);
  if (from.millisecondTimeouts && timeout >= 1000) setField(entry, "timeout", timeout / 1000);
}

/** Claude Code expands variables in `args` by default, and Pi doesn't. */
function keepArgumentExpansion(entry: JsonObject, from: Source, to: Source): void {
  const expandArgs = getField(entry, "expandArgs");
  const hasVariables = arrayOr(getField(entry, "args")).some((arg) => String(arg).includes("${"));

  if (hasVariables && expandArgs === undefined)
    setField(entry, "expandArgs", from.dialect === "claude");

  if (to.dialect === "claude" && expandArgs === true) setField(entry, "expandArgs", undefined);
}

/** Claude Code redirects to localhost and Pi to 127.0.0.1, but an OAuth client is registered for only one. */
function keepCallbackHost(entry: JsonObject, from: Source): void {
  const oauth = objectOr(getField(entry, "oauth"));
  if (!oauth.callbackPort || oauth.callbackUrl || oauth.redirectUri) return;

  const host = from.dialect === "claude" ? "localhost" : "127.0.0.1";
  const callbackUrl = `http://${host}:${oauth.callbackPort}/callback`;

  setField(entry, "oauth", { ...oauth, callbackUrl });
}

/** Throws if the entry can't mean the same in the file `to`. */
export function translateEntry(to: Source, from: Source, original: JsonObject): JsonObject {
  const entry = { ...original };

  translateValues(entry, from, to);
  translateTimeout(entry, from, to);
  if (from.dialect === to.dialect) return entry;

  keepArgumentExpansion(entry, from, to);
  keepCallbackHost(entry, from);

  // Claude Code assumes that an entry without a `type` runs a command.
  const { url, type } = flattenAddress(entry);
  const needsType = to.dialect === "claude" && url && !type;

  // Going through JSON drops the fields that were set to undefined.
  return JSON.parse(JSON.stringify(needsType ? { type: "http", ...entry } : entry));
}
