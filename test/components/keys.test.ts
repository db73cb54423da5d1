import fc from "fast-check";
import { expect, test } from "vitest";
import { parseKeys, toKittyEncoding } from "../../components/keys.ts";
import { editLine } from "../../src/hosts/tui/typing.ts";

const characters = fc.array(fc.constantFrom("a", "Z", "?", "é", "日", "👩‍👩‍👧", " "));
const typeKeys = (keys, start = { text: "", caret: 0 }) =>
  keys.reduce((line, key) => editLine(line, key) ?? line, start);

test("a burst of text gives the same keys as one character at a time", () => {
  fc.assert(
    fc.property(characters, (chars) => {
      const keys = parseKeys(chars.join(""), {});

      expect(keys).toEqual(chars.flatMap((char) => parseKeys(char, {})));
      expect(typeKeys(keys).text).toBe(chars.join(""));
    }),
  );
});

test("no input puts a control character into a field", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: "binary-ascii" }),
      (input) => !/\p{Cc}/u.test(typeKeys(parseKeys(input, {})).text),
    ),
  );
});

test("Backspace and Delete remove whole characters", () => {
  fc.assert(
    fc.property(characters, (chars) => {
      const line = typeKeys(parseKeys(chars.join(""), {}));

      expect(typeKeys(["backspace"], line).text).toBe(chars.slice(0, -1).join(""));
      expect(typeKeys(["ctrl+a", "delete"], line).text).toBe(chars.slice(1).join(""));
    }),
  );
});

test("modifyOtherKeys becomes the kitty form, and other input is left alone", () => {
  fc.assert(
    fc.property(
      fc.nat(255),
      fc.nat(16),
      (code, modifiers) =>
        toKittyEncoding(`\x1b[27;${modifiers};${code}~`) === `\x1b[${code};${modifiers}u`,
    ),
  );
  fc.assert(fc.property(fc.string(), (text) => toKittyEncoding(text) === text));
});
