// What a pasted entry leaves for the user to fill in.
import type { Input, Pasted } from "../../../config/incoming.ts";
import { maskValue } from "../../../secrets/mask.ts";
import { isSecretName, isSecretPlace, suspicionAt } from "../../../secrets/secret-names.ts";
import { isObject, own } from "../../../shared/json.ts";
import {
  describesASecret,
  placeholderSpots,
  placeholdersIn,
  type Spot,
} from "../../../shared/placeholder.ts";
import { isShellScript } from "../../../shared/scripts.ts";
import { printable } from "../../../shared/text.ts";

/** One use of a placeholder. Two uses of `<your-key>` are seldom the same key, so each is asked for by itself. */
export interface Blank extends Omit<Input, "secret"> {
  /** Unique in its entry, except that named inputs are meant to be shared. */
  id: string;
  isInput: boolean;
  /** The placeholder, unless it could be a real secret. */
  shown: string | undefined;
  /** The variable, header or flag that it is for. */
  label: string;
  /** "values" is for an address, of which only the password is secret. */
  secret: boolean | "values";
}

export type Path = (string | number)[];

/** A text in an entry that has blanks, and where they are in it. */
export interface Holder {
  path: Path;
  value: string;
  blanks: (Spot & { blank: Blank })[];
}

/** The other fields hold our own settings, and patterns of tool names. */
const FIELDS = ["command", "args", "env", "envFile", "cwd", "url", "headers", "oauth"];

function spotsIn(value: string, path: Path, previous: unknown, withBrackets: boolean): Spot[] {
  const spots = placeholderSpots(value, withBrackets);
  if (spots.length > 0) return spots;
  if (value === "")
    return path[0] === "env" || isSecretPlace(path, previous) ? [{ at: 0, text: "" }] : [];
  const secrets: string[] = [];
  maskValue(value, path, previous, (secret, why) => {
    if (why === "named" && describesASecret(secret)) secrets.push(secret);
    return secret;
  });
  return secrets.slice(0, 1).map((text) => ({ at: value.lastIndexOf(text), text }));
}

/** A default that is itself a placeholder is no answer. */
function usableDefault({ default: preset, choices }: Input): string | undefined {
  if (!preset || placeholderSpots(preset, false).length > 0) return undefined;
  return !choices || choices.includes(preset) ? preset : undefined;
}

function blankAt(
  server: Pasted,
  { path, value }: Omit<Holder, "blanks">,
  previous: unknown,
  { at, text }: Spot,
  isAlone: boolean,
): Blank {
  const before = value.slice(Math.max(0, at - 100), at);
  const flag = /^-[^=]*$/.test(String(previous)) ? String(previous) : undefined;
  const assigned = /([\w-]+)["']?(?:=|: ?)["']?(?:Bearer |Basic )?$/.exec(before)?.[1];
  const key = path[0] === "args" ? (assigned ?? flag) : path.length > 1 && String(path.at(-1));
  const inputId = /^\$\{input:(.*)\}$/.exec(text)?.[1];
  const input = inputId === undefined ? undefined : own(server.inputs ?? {}, inputId);
  const isSecret =
    isSecretName(text) || isSecretName(assigned ?? "") || isSecretPlace(path, previous);
  const isLogin = inputId === undefined && /:\/\/.*@/.test(text);
  const isSafe = placeholdersIn(text)[0] === text || !(isSecret || isLogin || /:$/.test(before));
  const shown = isSafe ? text : undefined;
  const common = {
    label: printable(
      input?.label ?? ((isAlone && key) || inputId || shown || key || String(path[0])),
    ),
    shown,
  };
  if (inputId === undefined) {
    const id = `${path.join(".")} ${text}`;
    return {
      ...common,
      id,
      isInput: false,
      required: text !== "",
      secret: isLogin ? "values" : isSecret,
    };
  }
  if (!input) return { ...common, id: text, isInput: true, required: true, secret: true };
  const secret =
    input.secret || (!input.choices && suspicionAt(path, "", previous) === "named") || "values";
  const description = input.description && printable(input.description).replace(/\s+/g, " ");
  return {
    ...input,
    ...common,
    id: text,
    isInput: true,
    shown: undefined,
    description,
    secret,
    default: usableDefault(input),
  };
}

export function holdersIn(server: Pasted): Holder[] {
  const { entry, declaresInputs } = server;
  const isScript = isShellScript([entry.command, entry.args].flat());
  const visit = (value: unknown, path: Path, previous?: unknown): Holder[] => {
    if (Array.isArray(value))
      return value.flatMap((item, at) => visit(item, [...path, at], value[at - 1]));
    if (isObject(value))
      return Object.entries(value).flatMap(([key, item]) => visit(item, [...path, key]));
    if (typeof value !== "string") return [];
    const spots = spotsIn(
      value,
      path,
      previous,
      !declaresInputs && !(isScript && path[0] === "args"),
    );
    const blanks = spots.map((spot) => ({
      ...spot,
      blank: blankAt(server, { path, value }, previous, spot, spots.length === 1),
    }));
    return blanks.length > 0 ? [{ path, value, blanks }] : [];
  };
  return Object.keys(entry)
    .filter((field) => FIELDS.includes(field))
    .flatMap((field) => visit(entry[field], [field]));
}

export function blanksOf(server: Pasted): Blank[] {
  const blanks = holdersIn(server).flatMap(({ blanks }) => blanks.map(({ blank }) => blank));
  return [...new Map(blanks.map((blank) => [blank.id, blank])).values()];
}
