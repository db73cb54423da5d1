import { MASK, maskJson, maskText } from "../secrets/mask.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../shared/json.ts";
import { escapeControls, type Line, quoteForReview, withTone } from "../shared/text.ts";
import type { Definition, Roots } from "./server.ts";

/** For a line that a shell will run, where `$` and `*` would mean something. */
export const NOT_PLAIN = /[^\w./:@=-]/;

/** Joins words so that they split the same way again. A word with a `special` character is quoted. */
export function commandLine(words: string[], special: RegExp = /[\s"'\\]/): string {
  const quote = (word: string): string =>
    word !== "" && !special.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
  return words.map(quote).join(" ");
}

/** A name, safe to paste into a shell as part of a hint. */
export const shellWord = (name: string): string => commandLine([name], NOT_PLAIN);

/** The fields that say what an entry runs or connects to, whether or not it is valid. */
function targetOf({ config, raw }: Pick<Definition, "config" | "raw">): JsonObject {
  return config ? { ...config.target } : raw;
}

/** The command line or URL, masked. */
export function describeTarget(server: Pick<Definition, "config" | "raw">): string {
  const { url, command, args } = maskJson(targetOf(server));
  if (command === undefined) return escapeControls(stringOr(url) ?? "");
  return escapeControls([command, commandLine(arrayOr(args).map(String))].join(" ").trim());
}

/** The variables, headers and folder that go with `describeTarget`, masked. */
export function describeSurroundings(server: Pick<Definition, "config" | "raw">): string[] {
  const target = targetOf(server);
  const { env, envFile, headers, cwd } = maskJson(target);
  return [
    ...Object.entries(objectOr(env)).map(([name, value]) => `${name}=${value}`),
    ...Object.entries(objectOr(headers)).map(([name, value]) => `${name}: ${value}`),
    ...(envFile ? [`the variables in ${envFile}`] : []),
    ...(cwd ? [`in ${cwd}`] : []),
  ].map(escapeControls);
}

/**
 * Everything an untrusted entry would do. A mask must not hide code from the person who is asked to trust it, so
 * only values that can't be a script are masked.
 */
export function describeForReview(server: Definition): string[] {
  const target = targetOf(server);
  // An unfamiliar variable can make a program load other code.
  const masked = maskJson(target, (secret, why) => (why === "unknown" ? secret : MASK));
  const show = (value: unknown, hidden: unknown): string => {
    const text = String(value);
    if (/^(?:Bearer |Basic )?[\w.+/=:@-]*$/i.test(text)) return String(hidden);
    return /^https?:\/\/[^\s;|`(]*$/.test(text) ? maskText(text) : text;
  };
  const pairs = (field: string, separator: string): string[] =>
    Object.entries(objectOr(target[field])).map(
      ([name, value]) => `${name}${separator}${show(value, objectOr(masked[field])[name])}`,
    );
  const args = arrayOr(target.args).map((arg, at) => show(arg, arrayOr(masked.args)[at]));
  const oauth = objectOr(objectOr(target.auth).settings);
  return [
    target.command
      ? `${target.command} ${commandLine(args)}`.trim()
      : show(target.url ?? "", masked.url ?? ""),
    ...pairs("env", "="),
    ...pairs("headers", ": "),
    ...Object.entries(oauth).map(
      ([name, value]) => `oauth.${name}: ${show(value, maskJson(oauth)[name])}`,
    ),
    ...(target.envFile ? [`the variables in ${target.envFile}`] : []),
    ...(target.cwd ? [`in ${target.cwd}`] : []),
    ...(server.config?.roots ? [`with the roots ${server.config.roots.join(", ")}`] : []),
  ]
    .filter(Boolean)
    .map(escapeControls);
}

export function describeRoots(roots: Roots): string {
  if (roots.kind === "listed") return escapeControls(maskText(roots.folders.join(", ")));
  if (roots.kind === "host") return `${roots.folder}, the working folder`;

  return roots.because === "arguments"
    ? "none, since its arguments name a folder"
    : 'none, as "roots" says';
}

/** The user has yet to say that it may run. */
export const needsReview = ({ trusted, hold }: Definition): boolean =>
  !trusted || hold?.kind === "waiting";

export function describeSource({ origin, override }: Definition): string {
  return origin.source.label + (override ? "+project" : "");
}

const LONGEST_INLINE = 200;

/** Every argument of a call, unmasked, for the user to approve. Short ones come first, so a long one hides none. */
export function argumentLines(args: JsonObject): Line[] {
  const entries = Object.entries(args).map(([name, value]) => {
    const inline = JSON.stringify(value) ?? "undefined";
    const isLong = inline.length > LONGEST_INLINE || stringOr(value)?.includes("\n");
    const block = isLong ? (stringOr(value) ?? JSON.stringify(value, null, 2)) : undefined;
    return { label: withTone("accent", `${escapeControls(name)}:`), inline, block };
  });
  if (entries.length === 0) return [[withTone("dim", "It has no arguments.")]];
  return entries
    .toSorted((a, b) => (a.block?.length ?? 0) - (b.block?.length ?? 0))
    .flatMap(({ label, inline, block }): Line[] =>
      block === undefined
        ? [[label, ` ${escapeControls(inline)}`]]
        : [[label], ...quoteForReview(block)],
    );
}
