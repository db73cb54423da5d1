import { parse, TomlError } from "smol-toml";
import type { JsonObject } from "../../shared/json.ts";
import { Failure, getErrorMessage } from "../../shared/problem.ts";
import { firstLine } from "../../shared/text.ts";
import { parseClientJson } from "./repeated-keys.ts";

/** Parses another client's config. The error never quotes the text, which may hold secrets. */
export function parseClientConfig(text: string, path: string, isToml: boolean): JsonObject {
  if (!isToml) return parseClientJson(text, path);

  // TOML allows no key twice.
  try {
    return parse(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    const where = error instanceof TomlError ? `${path}:${error.line}:${error.column}` : path;
    const cause = firstLine(getErrorMessage(error)).replace("Invalid TOML document: ", "");

    throw new Failure(`${where} is not valid TOML`, "Correct it there.", { cause });
  }
}
