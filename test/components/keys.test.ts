import fc from "fast-check";
import { expect, test } from "vitest";
import { forInk, keysOf } from "../../components/keys.ts";
import { type } from "../../src/hosts/tui/typing.ts";

const characters = fc.array(fc.constantFrom("a", "Z", "?", "é", "日", "👩‍👩‍👧", " "));
const typed = (keys, start = { text: "", caret: 0 }) =>
  keys.reduce((line, key) => type(line, key) ?? line, start);

test("text arrives the same in one burst as key by key", () => {
  fc.assert(
    fc.property(characters, (each) => {
      const keys = keysOf(each.join(""), {});
      expect(keys).toEqual(each.flatMap((char) => keysOf(char, {})));
      expect(typed(keys).text).toBe(each.join(""));
    }),
  );
});

test("no input puts a control character into a field", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: "binary-ascii" }),
      (input) => !/\p{Cc}/u.test(typed(keysOf(input, {})).text),
    ),
  );
});

test("Backspace and Delete remove whole characters", () => {
  fc.assert(
    fc.property(characters, (each) => {
      const line = typed(keysOf(each.join(""), {}));
      expect(typed(["backspace"], line).text).toBe(each.slice(0, -1).join(""));
      expect(typed(["ctrl+a", "delete"], line).text).toBe(each.slice(1).join(""));
    }),
  );
});

test("modifyOtherKeys becomes the kitty form, and other input is left alone", () => {
  fc.assert(
    fc.property(
      fc.nat(255),
      fc.nat(16),
      (code, modifiers) => forInk(`\x1b[27;${modifiers};${code}~`) === `\x1b[${code};${modifiers}u`,
    ),
  );
  fc.assert(fc.property(fc.string(), (text) => forInk(text) === text));
});
