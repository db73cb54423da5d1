// A hook's `matcher` is a list of names or a regular expression, and our rules are `*` patterns.

const LIST_OF_NAMES = /^[\w\s|,-]+$/;
const INNERMOST_GROUP = /\((\?[:=!]|\?<[=!])?([^()]*)\)([*+?]|\{[\d,]+\})?/;
const MOST_ALTERNATIVES = 100;

/** Stands for a `*` of the result, while `*` still has its meaning in the expression. */
const ANY_TEXT = "\0";

/** `a(b|c)|d` gives `ab`, `ac` and `d`. A group that repeats or looks around may match any text. */
function listAlternatives(expression: string): string[] {
  let pending = [expression];

  while (pending.some((text) => INNERMOST_GROUP.test(text))) {
    if (pending.length > MOST_ALTERNATIVES) return [ANY_TEXT];

    pending = pending.flatMap((text) => {
      const [group, kind = "?:", body = "", repeat] = INNERMOST_GROUP.exec(text) ?? [];
      if (!group) return text;

      const choices = repeat || kind !== "?:" ? [ANY_TEXT] : body.split("|");

      return choices.map((choice) => text.replace(group, () => choice));
    });
  }

  return pending.flatMap((text) => text.split("|"));
}

function convertAlternative(expression: string): string {
  const start = expression.startsWith("^") ? "" : ANY_TEXT;
  const end = expression.endsWith("$") ? "" : ANY_TEXT;

  const literal = expression
    .replace(/^\^|\$$/g, "")
    .replace(/(?:\\.|[^\\])(?:[*+?]|\{[\d,]+\})\??|\\[a-z]|\\.|\./gi, (part) =>
      /^\\\W$/.test(part) ? part.slice(1) : ANY_TEXT,
    );

  return `${start}${literal}${end}`.replace(/[\0*]+/g, "*");
}

/** Patterns that match every name that the matcher does, and sometimes more. */
export function convertMatcher(matcher: string, matchesPartOfName: boolean): string[] {
  if (LIST_OF_NAMES.test(matcher) && !matchesPartOfName)
    return matcher.split(/[|,]/).map((name) => name.trim());

  const withoutClasses = matcher.replace(/\[[^\]]*\]|\\[()|]/g, ".");

  return [...new Set(listAlternatives(withoutClasses).map(convertAlternative))];
}
