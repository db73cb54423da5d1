// Finds what a pasted entry leaves for the user to fill in, such as `<your-key>` or `${input:token}`.
import type { PastedServer, SnippetInput } from "../../../config/incoming.ts";
import { maskText, maskValue } from "../../../secrets/mask.ts";
import { isSecretName, isSecretPlace, judgeValuePlace } from "../../../secrets/secret-names.ts";
import { getOwn, isObject } from "../../../shared/json.ts";
import {
  findLikelyPlaceholders,
  findSurePlaceholders,
  isSecretPlaceholder,
  namesKindOfValue,
  type PlaceholderMatch,
} from "../../../shared/placeholder.ts";
import { isShellScript } from "../../../shared/scripts.ts";
import { toPrintable } from "../../../shared/text.ts";

/** One use of a placeholder. Two uses of `<your-key>` are seldom the same key, so we ask for each. */
export interface Blank extends Omit<SnippetInput, "secret"> {
  /** Unique in its entry, except that all uses of one `${input:…}` share an id and an answer. */
  id: string;
  /** It is an `${input:…}`. */
  isInput: boolean;
  /** The placeholder's text. Undefined if that could be a real secret. */
  shown: string | undefined;
  /** The variable, header or flag that it is for. */
  label: string;
  /** "values" means that only parts of the answer may be secret, such as the password in an address. */
  secret: boolean | "values";
  /** The default of an optional input. It isn't written, since the server applies it by itself. */
  serverDefault?: string | undefined;
}

export type Path = (string | number)[];

/** One text in an entry. */
interface EntryValue {
  path: Path;
  value: string;
  /** The item before it, if it is in a list. In `args` that may be its flag. */
  previous?: unknown;
}

export interface ValueWithBlanks extends EntryValue {
  blanks: (PlaceholderMatch & { blank: Blank })[];
}

/** The other fields hold our own settings, and patterns of tool names. */
const FIELDS_WITH_BLANKS = ["command", "args", "env", "envFile", "cwd", "url", "headers", "oauth"];

function listTextValues(value: unknown, path: Path, previous?: unknown): EntryValue[] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => listTextValues(item, [...path, index], value[index - 1]));

  if (isObject(value))
    return Object.entries(value).flatMap(([key, item]) => listTextValues(item, [...path, key]));

  return typeof value === "string" ? [{ path, value, previous }] : [];
}

/** Finds `ACCOUNT_ID` in `--account=ACCOUNT_ID`: capitals that name the value, and aren't one. */
function findCapitalStandIn({ path, value, previous }: EntryValue): PlaceholderMatch | undefined {
  const [, inlineFlag, text] = /^(?:(-[\w-]+)=|Bearer )?([A-Z][A-Z0-9_]{2,60})$/.exec(value) ?? [];
  if (!text) return undefined;

  const flag = inlineFlag ?? (String(previous).startsWith("-") ? previous : "");
  const valueName = String(path[0] === "args" ? flag : path.at(-1));

  // `-e API_KEY` and `--token-env API_KEY` do mean a variable's name.
  if (/^-e$|(?:\b|_)(?:env|var|variable|header)s?(?:\b|_)/i.test(valueName)) return undefined;

  const repeatsName = valueName.replace(/^-+/, "").replaceAll("-", "_").toUpperCase() === text;

  return repeatsName || namesKindOfValue(text)
    ? { at: value.length - text.length, text }
    : undefined;
}

function findPlaceholders(
  { path, value, previous }: EntryValue,
  withBrackets: boolean,
): PlaceholderMatch[] {
  const spots = findLikelyPlaceholders(value, withBrackets);
  if (spots.length > 0) return spots;

  const standIn = findCapitalStandIn({ path, value, previous });
  if (standIn && withBrackets) return [standIn];

  if (value === "") {
    const needsValue = path[0] === "env" || isSecretPlace(path, previous);

    return needsValue ? [{ at: 0, text: "" }] : [];
  }

  // In `--token=notes-token`, the value only describes the secret that belongs there.
  const descriptions: string[] = [];
  maskValue(value, path, previous, (secret, reason) => {
    if (reason === "named" && isSecretPlaceholder(secret)) descriptions.push(secret);

    return secret;
  });

  return descriptions.slice(0, 1).map((text) => ({ at: value.lastIndexOf(text), text }));
}

/** A default is no use if it is itself a placeholder or a sentence, or is not among the choices. */
function getUsableDefault({ default: value, choices }: SnippetInput): string | undefined {
  if (!value || findLikelyPlaceholders(value, false).length > 0) return undefined;

  if (choices) return choices.includes(value) ? value : undefined;

  return /^[A-Za-z(][^\s/\\]* \S+ \S+/.test(value) ? undefined : value;
}

const getTextBefore = ({ value }: EntryValue, { at }: PlaceholderMatch): string =>
  value.slice(Math.max(0, at - 100), at);

/** `token`, if the text before the placeholder ends in `token=` or `token: Bearer `. */
const findAssignedName = (entryValue: EntryValue, spot: PlaceholderMatch): string | undefined =>
  /([\w-]+)["']?(?:=|: ?)["']?(?:Bearer |Basic )?$/.exec(getTextBefore(entryValue, spot))?.[1];

/** The variable, header or flag that a placeholder is the value of. */
function findValueName(entryValue: EntryValue, spot: PlaceholderMatch): string | undefined {
  const { path, previous } = entryValue;
  if (path[0] !== "args") return path.length > 1 ? String(path.at(-1)) : undefined;

  const flag = /^-[^=]*$/.test(String(previous)) ? String(previous) : undefined;

  return findAssignedName(entryValue, spot) ?? flag;
}

/** Describes a placeholder by its text and its place alone. */
function describePlaceholder(
  entryValue: EntryValue,
  spot: PlaceholderMatch,
  isAlone: boolean,
): Blank {
  const { path, previous } = entryValue;
  const { text } = spot;
  const inputId = parseInputId(text);

  const isSecret =
    isSecretName(text) ||
    isSecretName(findAssignedName(entryValue, spot) ?? "") ||
    isSecretPlace(path, previous);
  const hasLogin = inputId === undefined && /:\/\/.*@/.test(text);

  // We may have taken a real secret such as `my-secret` for a placeholder. `<key>` is certainly one.
  const [sure] = findSurePlaceholders(text);
  const isCertain = sure !== undefined && [sure, `<${sure}>`].includes(text);
  const mayBeRealSecret = isSecret || hasLogin || getTextBefore(entryValue, spot).endsWith(":");
  const shown = isCertain || !mayBeRealSecret ? text : undefined;
  const description = hasLogin ? `The whole address, such as ${maskText(text)}` : undefined;

  // The value's name would not tell several placeholders in one value apart.
  const valueName = findValueName(entryValue, spot);
  const labels = [isAlone ? valueName : undefined, inputId, shown, valueName];

  return {
    id: `${path.join(".")} ${text}`,
    isInput: false,
    label: toPrintable(labels.find(Boolean) ?? String(path[0])),
    shown,
    description,
    required: text !== "",
    secret: hasLogin ? "values" : isSecret,
  };
}

const parseInputId = (text: string): string | undefined => /^\$\{input:(.*)\}$/.exec(text)?.[1];

function createBlank(
  server: PastedServer,
  entryValue: EntryValue,
  spot: PlaceholderMatch,
  isAlone: boolean,
): Blank {
  const blank = describePlaceholder(entryValue, spot, isAlone);

  const inputId = parseInputId(spot.text);
  if (inputId === undefined) return blank;

  const input = getOwn(server.inputs ?? {}, inputId);
  if (!input) return { ...blank, id: spot.text, isInput: true, required: true, secret: true };

  const hasSecretName = judgeValuePlace(entryValue.path, "", entryValue.previous) === "named";
  const isSecret = input.secret || (!input.choices && hasSecretName);

  // A switch is on only if it is written.
  const preset = getUsableDefault(input);
  const isWritten = input.required || (input.mayBeSwitch && preset === "true");

  return {
    ...input,
    id: spot.text,
    isInput: true,
    label: toPrintable(input.label ?? blank.label),
    shown: undefined,
    description: input.description && toPrintable(input.description).replace(/\s+/g, " "),
    secret: isSecret ? true : "values",
    default: isWritten ? preset : undefined,
    serverDefault: isWritten ? undefined : preset && toPrintable(preset),
  };
}

export function findValuesWithBlanks(server: PastedServer): ValueWithBlanks[] {
  const { entry, declaresInputs, knownPlaceholders } = server;
  const isScript = isShellScript([entry.command, entry.args].flat());

  const values = Object.keys(entry)
    .filter((field) => FIELDS_WITH_BLANKS.includes(field))
    .flatMap((field) => listTextValues(entry[field], [field]));

  return values.flatMap((value) => {
    // Brackets are syntax in a shell script, and plain text in an entry that declares all its inputs.
    const isInScript = isScript && value.path[0] === "args";
    const spots = findPlaceholders(value, !declaresInputs && !isInScript).filter(
      ({ text }) => knownPlaceholders?.includes(text) ?? true,
    );

    const blanks = spots.map((spot) => ({
      ...spot,
      blank: createBlank(server, value, spot, spots.length === 1),
    }));

    return blanks.length > 0 ? [{ ...value, blanks }] : [];
  });
}

/** The questions to ask. An input that is used twice is listed once. */
export function listBlanks(server: PastedServer): Blank[] {
  const blanks = findValuesWithBlanks(server).flatMap((value) =>
    value.blanks.map(({ blank }) => blank),
  );

  return [...new Map(blanks.map((blank) => [blank.id, blank])).values()];
}
