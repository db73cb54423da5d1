// What must hold of any policy, tried on random ones.

import fc from "fast-check";
import { expect, test } from "vitest";
import { listArgumentLayers } from "../../src/policy/arguments/layers.ts";
import { intersect } from "../../src/policy/combine.ts";
import { comparePolicies } from "../../src/policy/compare.ts";
import { readDraftPolicy } from "../../src/policy/read.ts";
import { isEnabled } from "../../src/policy/types.ts";
import { writePolicy } from "../../src/policy/write/write.ts";
import { patchObject } from "../../src/shared/patch-object.ts";
import {
  ALL_CASES,
  countRuns,
  decideAll,
  KNOWN_TOOLS,
  listCases,
  ruleFields,
  SERVER,
  STRICTNESS,
} from "../support/random-rules.ts";

const policy = ruleFields.map((fields) => readDraftPolicy(fields));
const joined = fc.array(policy, { minLength: 1, maxLength: 3 }).map((all) => all.reduce(intersect));

const listKnown = (examples) =>
  examples.filter(({ isKnown }) => isKnown).map(({ tool }) => tool.name);

test("an intersection gives the stricter of the two decisions", () => {
  const property = fc.property(joined, joined, (first, second) => {
    const both = intersect(first, second);
    const [inFirst, inSecond, inBoth] = [first, second, both].map((each) => decideAll(each));

    for (const { name } of ALL_CASES)
      expect(STRICTNESS[inBoth[name]], name).toBe(
        Math.max(STRICTNESS[inFirst[name]], STRICTNESS[inSecond[name]]),
      );

    expect(isEnabled(both)).toBe(isEnabled(first) && isEnabled(second));
  });

  fc.assert(property, countRuns(300));
});

test("writing a policy over any entry and reading it back gives the same decisions, or stricter ones that were reported", () => {
  const property = fc.property(joined, ruleFields, (wanted, entry) => {
    const { patches, stricter } = writePolicy(wanted, entry, SERVER);
    const written = readDraftPolicy(patchObject(entry, patches));
    const [before, after] = [decideAll(wanted), decideAll(written)];
    const changed = (tools) =>
      tools
        .filter((tool) => listCases([tool]).some(({ name }) => before[name] !== after[name]))
        .map(({ name }) => name);

    for (const { name } of ALL_CASES)
      expect(STRICTNESS[after[name]], name).toBeGreaterThanOrEqual(STRICTNESS[before[name]]);

    expect(listKnown(stricter)).toEqual(expect.arrayContaining(changed(KNOWN_TOOLS)));
    if (!listArgumentLayers(wanted).length)
      expect(listKnown(stricter)).toEqual(changed(KNOWN_TOOLS));
    expect(isEnabled(written)).toBe(isEnabled(wanted));
    if (stricter.length === 0) expect(after).toEqual(before);
  });

  fc.assert(property, countRuns(500));
});

test("writing an entry's own policy changes nothing in it", () => {
  const property = fc.property(ruleFields, (entry) => {
    expect(writePolicy(readDraftPolicy(entry), entry, SERVER).patches).toEqual([]);
  });

  fc.assert(property, countRuns(300));
});

test("a comparison finds any loosening, also without the server's list of tools", () => {
  const property = fc.property(joined, joined, (first, second) => {
    const server = { name: "db", tools: [] };
    const [before, after] = [decideAll(first, server), decideAll(second, server)];
    const isLooser = ALL_CASES.some(
      ({ name }) => STRICTNESS[after[name]] < STRICTNESS[before[name]],
    );

    fc.pre(isLooser);
    expect(comparePolicies(first, second, server).looser).not.toEqual([]);
  });

  fc.assert(property, countRuns(300));
});
