// An entry means the same in another file only after it is put in that file's words.

import { writtenAs } from "../shared/fields.ts";
import { arrayOr, isObject, type JsonObject, mapValues, objectOr } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { flattenAddress } from "./entry.ts";
import type { Source } from "./server.ts";
import { escapeValue } from "./values.ts";

function valueFor(text: unknown, field: string, from: Source, to: Source): unknown {
  if (typeof text !== "string") return text;
  if (text.startsWith("!") && from.runsCommands) {
    if (to.runsCommands) return text;
    throw new Failure(
      `"${field}" is a command, which would be plain text in ${to.label}`,
      "Put a ${VARIABLE} there first, and store its value.",
    );
  }
  if (from.dialect === to.dialect) return text;
  if (to.dialect === "pi")
    return text.replace(/^!|\$(?!\{(?:env:)?[A-Za-z_]\w*(?:\}|:-))/g, escapeValue);
  if (text.includes("$${"))
    throw new Failure(
      `"${field}" holds a literal \${, which ${to.label} can't`,
      "Change it first.",
    );
  return text.replace(
    /\$([$!])|\$(?:env:)?([A-Za-z_]\w*)/g,
    (_, escaped, name) => escaped ?? `\${${name}}`,
  );
}

/** Throws when the other file can't say the same. */
export function inWordsOf(to: Source, from: Source, given: JsonObject): JsonObject {
  const entry = { ...given };
  const read = (field: string): unknown => entry[writtenAs(field, entry)];
  const write = (field: string, value: unknown): void => {
    entry[writtenAs(field, entry)] = value;
  };
  for (const field of ["env", "headers", "oauth"]) {
    const isResolved = (name: string): boolean =>
      field !== "oauth" || /^(?:clientSecret|privateKey)$/i.test(name);
    const values = read(field);
    if (!isObject(values)) continue;
    write(
      field,
      mapValues(values, (text, name) =>
        isResolved(name) ? valueFor(text, `${field}.${name}`, from, to) : text,
      ),
    );
  }
  if (read("bearerToken"))
    write("bearerToken", valueFor(read("bearerToken"), "bearerToken", from, to));

  const timeout = read("timeout");
  if (typeof timeout === "number" && from.millisecondTimeouts !== to.millisecondTimeouts) {
    if (to.millisecondTimeouts && timeout >= 1) write("timeout", timeout * 1000);
    if (from.millisecondTimeouts && timeout >= 1000) write("timeout", timeout / 1000);
  }
  if (from.dialect === to.dialect) return entry;

  const hasVariables = arrayOr(read("args")).some((arg) => String(arg).includes("${"));
  if (hasVariables && read("expandArgs") === undefined)
    write("expandArgs", from.dialect === "claude");
  else if (to.dialect === "claude" && read("expandArgs") === true) write("expandArgs", undefined);
  // The two redirect to different hosts, and a client is registered for one.
  const oauth = objectOr(read("oauth"));
  if (oauth.callbackPort && !oauth.callbackUrl && !oauth.redirectUri) {
    const host = from.dialect === "claude" ? "localhost" : "127.0.0.1";
    write("oauth", { ...oauth, callbackUrl: `http://${host}:${oauth.callbackPort}/callback` });
  }
  // Claude Code takes an entry with no type for a program.
  const { url, type } = flattenAddress(entry);
  const typed = to.dialect === "claude" && url && !type ? { type: "http", ...entry } : entry;
  return JSON.parse(JSON.stringify(typed));
}
