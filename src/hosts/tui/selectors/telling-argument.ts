// The one argument that best tells a call from others to the same tool.
import { listLocations } from "../../../policy/arguments/locations.ts";
import type { CallRow } from "../../../runtime/usage/tallies.ts";
import { maskJson } from "../../../secrets/mask.ts";
import { maskPasswords } from "../../../secrets/passwords.ts";
import { arrayOr, type JsonObject } from "../../../shared/json.ts";
import { escapeControls, shorten } from "../../../shared/text.ts";

export interface TellingArgument {
  text: string;
  /** Paths and addresses differ at their end, so that is what a narrow column keeps. */
  isLocation: boolean;
}

const MAX_LENGTH = 300;
const NONE: TellingArgument = { text: "", isLocation: false };

const formatValue = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value);

/** Text says more than a number or a flag, and a required argument more than an option. */
function chooseOtherValue(args: JsonObject, schema: JsonObject): unknown {
  const required = arrayOr(schema.required);
  const rank = ([name, value]: [string, unknown]): number =>
    (typeof value === "string" ? 0 : 2) + (required.includes(name) ? 0 : 1);

  return Object.entries(args)
    .filter(([, value]) => value !== "")
    .toSorted((a, b) => rank(a) - rank(b))[0]?.[1];
}

function chooseArgument(args: JsonObject, schema: JsonObject): TellingArgument {
  const masked = maskJson(maskPasswords(args, schema));
  const locations = listLocations({ inputSchema: schema }, masked).flatMap(({ values }) => values);
  const other = chooseOtherValue(masked, schema);

  if (locations.length === 0 && other === undefined) return NONE;

  const text = (locations.length > 0 ? locations : [other]).map(formatValue).join(", ");

  return {
    text: escapeControls(shorten(text, MAX_LENGTH).replace(/\s+/g, " ")),
    isLocation: locations.length > 0,
  };
}

/** Masking reads every argument, so it is done once for each row. */
const known = new WeakMap<CallRow, TellingArgument>();

export function selectTellingArgument(call: CallRow): TellingArgument {
  const argument =
    known.get(call) ?? (call.args ? chooseArgument(call.args, call.schema ?? {}) : NONE);

  known.set(call, argument);

  return argument;
}
