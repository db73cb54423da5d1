import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePair } from "../../../src/hosts/cli/argument-words.ts";
import { buildArguments } from "../../../src/runtime/tools/typed-arguments.ts";

const schema = {
  type: "object",
  properties: {
    zip: { type: "string" },
    count: { type: "integer" },
    all: { anyOf: [{ type: "boolean" }, { type: "null" }] },
    tags: { type: "array", items: { type: "string" } },
    sizes: { type: "array", items: { type: "number" } },
    filter: { $ref: "#/$defs/filter" },
    headers: { type: "object", additionalProperties: { type: "string" } },
    "a.b": { type: "number" },
  },
  $defs: {
    filter: {
      type: "object",
      properties: { depth: { type: "integer" }, next: { $ref: "#/$defs/filter" } },
    },
  },
};
const build = (...words) => buildArguments({ pairs: words.map(parsePair) }, schema);

test.each([
  ["zip=00420 count=3 all=true", '{"zip":"00420","count":3,"all":true}'],
  ["zip=@name", '{"zip":"@name"}'],
  ["zip=a=b:=c", '{"zip":"a=b:=c"}'],
  ["tags=1", '{"tags":["1"]}'],
  ["tags=a tags=b sizes=1 sizes=2.5", '{"tags":["a","b"],"sizes":[1,2.5]}'],
  ["tags:=[]", '{"tags":[]}'],
  ["filter.depth=1 filter.next.depth=2", '{"filter":{"depth":1,"next":{"depth":2}}}'],
  ["headers.X-Id=7 headers.__proto__=x", '{"headers":{"X-Id":"7","__proto__":"x"}}'],
  ["a.b=1", '{"a.b":1}'],
  ["count=9007199254740993", '{"count":9007199254740993}'],
])("%s gives %s", (line, json) => {
  expect(JSON.stringify(build(...line.split(" ")))).toBe(json);
});

test.each([
  ["cuont=3", 'Did you mean "count"?'],
  ["filter.dept=3", 'Did you mean "filter.depth"?'],
  ["count=3.5", '"count" must be of the type integer'],
  ["count=", '"count" must be of the type integer'],
  ["zip:=420", '"zip" must be of the type string'],
  ["all=yes", '"all" must be of the type boolean | null'],
  ["sizes=1 sizes=x", "list of number"],
  ["zip=1 zip=2", "is not a list"],
  ["filter:={} filter.depth=1", "set the same field"],
  ["zip.code=1", '"zip" must be of the type string'],
  ["count:=three", "is not JSON"],
  ["zip@/missing", "can't be read"],
  ["zip=1 loose", "Argument 2 has no key"],
])("%s is refused: %s", (line, message) => {
  expect(() => build(...line.split(" "))).toThrow(message);
});

test("any text reaches a string parameter unchanged", () => {
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      expect(build(`zip=${text}`)).toEqual({ zip: text });
    }),
    { seed: 30 },
  );
});
