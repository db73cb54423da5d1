import { UNSUPPORTED_FIELDS } from "../../config/entry.ts";
import { entrySchema } from "../../config/schema.ts";
import { findMisspelledRestriction } from "../../policy/fields.ts";
import { convertToolRules } from "../../policy/foreign.ts";
import { arrayOr, type JsonObject, omitEmptyValues } from "../../shared/json.ts";
import { listFieldsWithTrait } from "../../shared/schema-parts.ts";
import { type AddressConversion, convertAddress } from "./convert-address.ts";
import { convertTimeout, type TimeoutConversion } from "./convert-timeout.ts";
import { type Conversion, noteLoss, noteWithheldGrant } from "./convert-value.ts";
import { FieldReader } from "./field-reader.ts";

export interface EntryConversion extends AddressConversion, TimeoutConversion {
  /** Its lists of tools mean exact names, as in every client that we know, although its syntax is "any". */
  namesToolsExactly?: boolean | undefined;
}

/** Copied as they are. An unsupported protection makes the entry invalid, so that it is refused rather than weakened. */
const COPIED_FIELDS = [
  ...listFieldsWithTrait("portable", entrySchema),
  ...UNSUPPORTED_FIELDS.map(({ field }) => field),
];

/**
 * Fields that we can't convert, and that decide where a server runs or which account it uses.
 * A server that sets one to anything but its `harmless` value is imported turned off.
 */
const FIELDS_THAT_DISABLE: { field: string; harmless?: string; effect: string }[] = [
  { field: "experimental_environment", harmless: "local", effect: "runs it on another machine" },
  { field: "environment_id", harmless: "local", effect: "runs it on another machine" },
  { field: "authProviderType", harmless: "dynamic_discovery", effect: "picks its account" },
  { field: "targetServiceAccount", effect: "picks its account" },
  { field: "http_headers_helper", effect: "picks its account" },
];

function convertEnabled(entry: FieldReader, conversion: Conversion): false | undefined {
  const enabled = entry.take("enabled") ?? true;
  const disabled = entry.take("disabled") ?? false;
  const blockers = FIELDS_THAT_DISABLE.filter(
    ({ field, harmless }) => (entry.take(field) ?? harmless) !== harmless,
  );

  for (const { field, effect } of blockers)
    noteLoss(conversion, `Off: "${field}" ${effect}, which can't be carried`);

  // An unclear value, such as "no", counts as off.
  const isOn = enabled === true && disabled === false && blockers.length === 0;

  return isOn ? undefined : false;
}

/** With no `roots` at all, the server could get the working folder, which the list may not have. */
function convertRoots(entry: FieldReader, conversion: Conversion): false | undefined {
  const roots = entry.take("roots");
  if (arrayOr(roots).length > 0) noteWithheldGrant(conversion, "roots", "folders to work in");

  return roots === undefined ? undefined : false;
}

function convertRules(
  entry: FieldReader,
  { notes, syntax, namesToolsExactly }: EntryConversion,
): JsonObject {
  // An entry of no particular client means what it would mean in our own file.
  const { fields, hasLists } = convertToolRules(
    entry,
    syntax === "any" && !namesToolsExactly ? "as-written" : "exact",
  );

  if (hasLists) notes.add("Tools that were off become hidden");

  return fields;
}

/** Rewrites another client's entry in Pi's spelling. What changes or can't be converted goes into `notes`. */
export function convertEntry(raw: JsonObject, conversion: EntryConversion): JsonObject {
  // `httpUrl` is Gemini CLI's field, and Gemini CLI prefers it to `url`.
  const entry = new FieldReader(raw.httpUrl ? { ...raw, url: raw.httpUrl } : raw);

  const address = convertAddress(entry, Boolean(raw.httpUrl), conversion);
  const enabled = convertEnabled(entry, conversion);
  const rules = convertRules(entry, conversion);
  const timeout = convertTimeout(entry, conversion);
  const roots = convertRoots(entry, conversion);

  if (entry.take("samplingAutoApprove"))
    noteWithheldGrant(conversion, "samplingAutoApprove", "the use of your model without asking");

  const copied = Object.fromEntries(COPIED_FIELDS.map((field) => [field, entry.take(field)]));

  // An empty allow-list allows nothing, so the rules must not be dropped with the other empty values.
  const converted = {
    ...omitEmptyValues({ ...address, enabled, timeout, roots, ...copied }),
    ...rules,
  };

  // A misspelled restriction is kept, so that validation refuses the entry. `tools` is a real field in some clients.
  for (const key of Object.keys(entry.unread)) {
    if (key !== "tools" && findMisspelledRestriction(key, entry.unread))
      converted[key] = entry.take(key);
  }

  const lost = Object.keys(omitEmptyValues(entry.unread));
  if (lost.length > 0) noteLoss(conversion, `Not carried: ${lost.join(", ")}`);

  return converted;
}
