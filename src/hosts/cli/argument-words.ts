// Reads the words that follow a command such as `call`.
import { readFileSync } from "node:fs";
import { text as readAll } from "node:stream/consumers";
import type { ArgumentPair, GivenArguments } from "../../runtime/tools/typed-arguments.ts";
import { readFileSize } from "../../shared/files/read.ts";
import { isObject } from "../../shared/json.ts";
import { LIMITS, MB } from "../../shared/limits.ts";
import { parseExactJson } from "../../shared/long-integers.ts";
import { errorCode, UsageFailure } from "../../shared/problem.ts";

/** A key may begin with `@`, as `@type` does. */
const PAIR = /^([^\s={["'][^\s=@]*?)(:=|=|@)(.*)$/s;

const FORMS = `Write key=value, key:=JSON or key@FILE, or one object such as '{"name": "value"}'.`;

/** The text is exact: a byte order mark stays, and a file that isn't UTF-8 is refused. */
function readFileText(key: string, path: string): string {
  if (readFileSize(path) > LIMITS.messageBytes)
    throw new UsageFailure(
      `The file for ${key} is larger than ${LIMITS.messageBytes / MB} MB`,
      "Give a smaller one.",
    );

  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(
      readFileSync(path === "-" ? 0 : path),
    );
  } catch (error) {
    if (errorCode(error) === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw new UsageFailure(
        `${path} is not UTF-8 text`,
        "Convert it, or encode it as the tool asks.",
      );

    throw new UsageFailure(
      `The file for ${key} can't be read (${errorCode(error)})`,
      `Check its path. For plain text, write ${key}=TEXT.`,
    );
  }
}

export function parsePair(word: string, index: number): ArgumentPair {
  const [, key, operator, value = ""] = PAIR.exec(word) ?? [];
  if (!key) throw new UsageFailure(`Argument ${index + 1} has no key`, FORMS);

  if (operator === "=") return { key, text: value };
  if (operator === "@") return { key, text: readFileText(key, value) };

  const json = parseExactJson(value);
  if (json === undefined)
    throw new UsageFailure(`The value of ${key} is not JSON`, `For plain text, write ${key}=TEXT.`);

  return { key, json };
}

/** `-` reads a JSON object from stdin. */
export async function readArguments(words: string[]): Promise<GivenArguments> {
  const [first = "{}", ...others] = words;
  if (others.length > 0 || PAIR.test(first)) return { pairs: words.map(parsePair) };

  const object = parseExactJson(first === "-" ? await readAll(process.stdin) : first);
  if (isObject(object)) return { object };

  throw new UsageFailure("The arguments are not a JSON object", FORMS);
}

export interface Subject {
  server: string;
  /** That of a tool or a prompt. */
  name: string;
  words: string[];
}

/** Takes `SERVER NAME` or `SERVER/NAME` from the front. No server has a `/` in its name. */
export function readSubject(first: string, rest: string[], noun: string = "tool"): Subject {
  const [server = first, name, ...words] = [...first.split(/\/(.*)/s, 2), ...rest];
  if (name) return { server, name, words };

  throw new UsageFailure(
    `No ${noun} is named`,
    `Write SERVER ${noun.toUpperCase()}, or SERVER/${noun.toUpperCase()}.`,
  );
}
