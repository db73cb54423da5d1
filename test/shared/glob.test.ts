import fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { compileGlob, escapeGlob, expandBraces } from "../../src/shared/glob.ts";
import { countRuns } from "../support/random-rules.ts";

const matches = (glob, path) =>
  expandBraces(glob).some((each) => compileGlob(each.split("/"))(path.split("/")));

const joined = (parts, separator, maxLength) =>
  fc.array(parts, { minLength: 1, maxLength }).map((all) => all.join(separator));

test("a glob matches the same paths as in picomatch, with dot files", () => {
  const token = fc.constantFrom("a", "b", ".a", "*", "?", "[ab]", "[^a]", "[a-c]", "{a,bb}");
  const name = joined(token, "", 3).filter((part) => !part.includes("**"));

  // The last name is never `**`, since picomatch is of two minds on whether `a/**` matches `a`.
  const glob = fc
    .tuple(fc.array(fc.oneof(name, fc.constant("**")), { maxLength: 3 }), name)
    .map(([folders, last]) => [...folders, last].join("/"));
  const path = joined(joined(fc.constantFrom("a", "b", "c", ".a"), "", 3), "/", 3);

  const property = fc.property(glob, path, (pattern, text) => {
    expect(matches(pattern, text)).toBe(picomatch.isMatch(text, pattern, { dot: true }));
  });

  fc.assert(property, countRuns(3000));
});

test("an escaped name matches itself, and nothing longer", () => {
  const name = joined(fc.constantFrom(..."a*?[]{},\\é"), "", 6);

  const property = fc.property(name, (text) => {
    expect(matches(escapeGlob(text), text)).toBe(true);
    expect(matches(escapeGlob(text), `${text}a`)).toBe(false);
  });

  fc.assert(property, countRuns(500));
});

// A matcher that backtracks would not finish either of these in a lifetime.
test("many wildcards on a long text still give an answer", () => {
  expect(matches("*a*a*a*a*a*a*a*?b", "a".repeat(200_000))).toBe(false);
  expect(matches("**/a/**/a/**/a/**/a/**/b", "a/".repeat(100_000))).toBe(false);
});
