import { createRequire } from "node:module";
import type { parse, SchemaOptions, YAMLError } from "yaml";
import { Failure } from "../../shared/problem.ts";

/** As numbers, the version `1.10` and the PIN `0042` would lose digits. */
const WITHOUT_NUMBERS: SchemaOptions = { schema: "failsafe", customTags: ["bool", "null"] };

/** The error never quotes the text, which may hold secrets. */
export function parseYaml(
  text: string,
  file: string,
  { keepsNumbersAsText = false } = {},
): unknown {
  const parser: { parse: typeof parse } = createRequire(import.meta.url)("./yaml-parser.cjs");

  try {
    return parser.parse(text, {
      logLevel: "error",
      merge: true,
      ...(keepsNumbersAsText && WITHOUT_NUMBERS),
    });
  } catch (error) {
    const { linePos: [start] = [], code } = error as YAMLError;
    const where = start ? `${file}:${start.line}:${start.col}` : file;

    throw new Failure(`${where} is not valid YAML`, "Correct it there.", {
      cause: code?.toLowerCase().replaceAll("_", " "),
    });
  }
}
