import { stripVTControlCharacters } from "node:util";
import { distance } from "fastest-levenshtein";

export type Tone = "accent" | "dim" | "good" | "warn" | "bad" | "bold" | "selected" | "caret";
export type Span = string | { text: string; tone?: Tone | undefined; link?: string | undefined };
export type Line = string | Span[];

export const withTone = (tone: Tone | undefined, text: string): Span => ({ text, tone });
export const toSpans = (line: Line): Span[] => (typeof line === "string" ? [line] : line);
export const getSpanText = (span: Span): string => (typeof span === "string" ? span : span.text);
export const toPlainText = (line: Line): string => toSpans(line).map(getSpanText).join("");

/** Controls other than the line feed, and the marks that reorder text on screen. */
const UNPRINTABLE = /[^\P{Cc}\n]|[\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Removes escape codes and control characters, so that the text can't control the terminal. */
export function toPrintable(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;

  return stripVTControlCharacters(text).replaceAll("\t", "  ").replace(UNPRINTABLE, "");
}

/** For text that the user must review: nothing is dropped, and controls are spelled out. */
export function escapeControls(text: string): string {
  const spell = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;

  return text.replaceAll("\n", "\\n").replace(UNPRINTABLE, spell);
}

/** Someone else's text, for review. The bar on each line shows that the words are not ours. */
export const quoteForReview = (text: string): string[] =>
  text.split(/\r?\n/).map((line) => `│ ${escapeControls(line.replaceAll("\t", "  "))}`);

/** The words of a name such as `listIssues` or `API_KEY`, in lower case. */
export const splitNameIntoWords = (name: string): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);

export function firstLine(text: string | undefined): string {
  return text?.trim().split("\n", 1)[0]?.trim() ?? "";
}

export function shorten(text: string, length: number): string {
  if (text.length <= length) return text;
  if (length < 2) return "";

  const start = text.slice(0, length - 1).replace(/\p{Surrogate}$/u, "");

  return `${start.trimEnd()}…`;
}

/** Such as 20,480. The first use of `toLocaleString` would take 20 ms, to load the locale. */
export const formatCount = (count: number): string =>
  String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatTokens(count: number): string {
  if (count === 0) return "0";
  if (count < 1000) return `~${count}`;

  return `~${(count / 1000).toFixed(count < 10_000 ? 1 : 0)}k`;
}

export const formatDuration = (ms: number): string =>
  ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 1024 ** 2) return `${(bytes / 1024).toFixed(1)} KB`;

  return `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

/** The edit distance, except that two swapped letters count as one typo. */
function countTypos(a: string, b: string): number {
  const edits = distance(a, b);
  const isSwap = edits === 2 && [...a].sort().join() === [...b].sort().join();

  return isSwap ? 1 : edits;
}

/** The candidates that `word` could be a misspelling of, nearest first. */
export function nearMatches(word: string, candidates: Iterable<string>): string[] {
  const tolerance = word.length < 5 ? 1 : Math.max(2, Math.floor(word.length / 6));

  return [...candidates]
    .filter((candidate) => Math.abs(candidate.length - word.length) <= tolerance)
    .map((candidate) => ({
      candidate,
      typos: countTypos(word.toLowerCase(), candidate.toLowerCase()),
    }))
    .filter(({ typos }) => typos <= tolerance)
    .sort((a, b) => a.typos - b.typos)
    .map(({ candidate }) => candidate);
}

export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const [nearest] = nearMatches(word, candidates);

  return nearest && `Did you mean "${nearest}"?`;
}

/** Local time, such as 09:41:07. */
export const formatClockTime = (at: number): string => new Date(at).toTimeString().slice(0, 8);

/** Such as Mar 04. */
export const formatMonthDay = (at: number): string => new Date(at).toDateString().slice(4, 10);

/** Text in which paths under the home folder start with `~`. */
export const abbreviateHome = (text: string, home: string): string =>
  text.replace(new RegExp(`(?<![^\\s(])${home.replace(/\W/g, "\\$&")}(?=[/\\\\])`, "g"), "~");

/** A slice of a string keeps the whole string in memory; a copy doesn't. */
export const copyString = (text: string): string => Buffer.from(text).toString();
