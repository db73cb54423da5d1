import parse from "semver/functions/parse.js";

const RELEASE_NUMBERS = /^v?\d+(?:\.\d+)*/;

/** Python's versions, such as `2.1` or `1.0.0.post1`, are no semver. Where numbers can't tell, any different version counts as later. */
export function isLater(version: string, than: string): boolean {
  const candidate = parse(version, true);
  const current = parse(than, true);
  if (candidate && current) return candidate.compare(current) > 0;

  const [numbers, otherNumbers] = [version, than].map((text) =>
    RELEASE_NUMBERS.exec(text)?.[0].replace(/^v|(?:\.0)+$/g, ""),
  );
  if (!numbers || !otherNumbers) return version !== than;

  const order = numbers.localeCompare(otherNumbers, "en", { numeric: true });
  if (order !== 0) return order > 0;

  return version.replace(RELEASE_NUMBERS, "") !== than.replace(RELEASE_NUMBERS, "");
}
