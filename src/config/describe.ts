// Describes a server to the user, with its secrets masked.

import { MASK, maskJson, maskText } from "../secrets/mask.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../shared/json.ts";
import { joinCommandLine } from "../shared/shell-quote.ts";
import { escapeControls } from "../shared/text.ts";
import type { Definition, Roots } from "./server.ts";

/** The fields that say what an entry runs or connects to, whether or not it is valid. */
function getTargetFields({ config, raw }: Pick<Definition, "config" | "raw">): JsonObject {
  return config ? { ...config.target } : raw;
}

/** The command line or URL, masked. */
export function describeTarget(server: Pick<Definition, "config" | "raw">): string {
  const { url, command, args } = maskJson(getTargetFields(server));
  if (command === undefined) return escapeControls(stringOr(url) ?? "");

  return escapeControls([command, joinCommandLine(arrayOr(args).map(String))].join(" ").trim());
}

/** The variables, headers and folder that go with `describeTarget`, masked. */
export function describeTargetDetails(server: Pick<Definition, "config" | "raw">): string[] {
  const target = getTargetFields(server);
  const { env, envFile, headers, cwd } = maskJson(target);

  return [
    ...Object.entries(objectOr(env)).map(([name, value]) => `${name}=${value}`),
    ...Object.entries(objectOr(headers)).map(([name, value]) => `${name}: ${value}`),
    ...(envFile ? [`the variables in ${envFile}`] : []),
    ...(cwd ? [`in ${cwd}`] : []),
  ].map(escapeControls);
}

/** A single token, which can't be a script. */
const PLAIN_TOKEN = /^(?:Bearer |Basic )?[\w.+/=:@-]*$/i;
const PLAIN_URL = /^https?:\/\/[^\s;|`(]*$/;

function formatReviewValue(value: unknown, maskedValue: unknown): string {
  const text = String(value);

  if (PLAIN_TOKEN.test(text)) return String(maskedValue);
  if (PLAIN_URL.test(text)) return maskText(text);

  return text;
}

/**
 * Everything an untrusted entry would do. A mask must not hide code from the person who is asked to trust it, so
 * only values that can't be a script are masked.
 */
export function describeForReview(server: Definition): string[] {
  const target = getTargetFields(server);
  // An unfamiliar variable can make a program load other code, so its value is shown.
  const masked = maskJson(target, (secret, why) => (why === "unknown" ? secret : MASK));

  const formatPairs = (field: string, separator: string): string[] =>
    Object.entries(objectOr(target[field])).map(
      ([name, value]) =>
        `${name}${separator}${formatReviewValue(value, objectOr(masked[field])[name])}`,
    );
  const args = arrayOr(target.args).map((arg, index) =>
    formatReviewValue(arg, arrayOr(masked.args)[index]),
  );
  const oauth = objectOr(objectOr(target.auth).settings);
  const address = target.command
    ? `${target.command} ${joinCommandLine(args)}`.trim()
    : formatReviewValue(target.url ?? "", masked.url ?? "");

  return [
    address,
    ...formatPairs("env", "="),
    ...formatPairs("headers", ": "),
    ...Object.entries(oauth).map(
      ([name, value]) => `oauth.${name}: ${formatReviewValue(value, maskJson(oauth)[name])}`,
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

/** Whether the user must still trust the server's project, or approve its command. */
export const needsReview = ({ trusted, hold }: Definition): boolean =>
  !trusted || hold?.kind === "waiting";

export function describeSource({ origin, override }: Definition): string {
  return origin.source.label + (override ? "+project" : "");
}
