export const isPattern = (rule: string): boolean => rule.includes("*");

/** `*` matches any characters. No regular expression is built, so no pattern can be slow. */
export function matchesPattern(pattern: string, name: string): boolean {
  const [first = "", ...middle] = pattern.split("*");
  const last = middle.pop();
  if (last === undefined) return pattern === name;
  if (!name.startsWith(first) || !name.endsWith(last)) return false;

  let position = first.length;
  for (const part of middle) {
    const found = name.indexOf(part, position);
    if (found < 0) return false;

    position = found + part.length;
  }

  // The middle parts must end before the last part starts.
  return position <= name.length - last.length;
}
