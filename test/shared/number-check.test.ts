import { expect, test } from "vitest";
import { createFormFields } from "../../src/shared/form.ts";
import { parseExactJson } from "../../src/shared/long-integers.ts";
import { checkNumbers } from "../../src/shared/number-check.ts";

const ID = "1234567890123450037";
const LARGE = Number(ID);
const FLOAT = { type: "number" };
const INTEGER = { type: "integer" };
const $defs = { "a/float": FLOAT, loop: { anyOf: [{ $ref: "#/$defs/loop" }, INTEGER] } };

const check = (schema, value, name = "value") =>
  checkNumbers({ properties: { [name]: schema }, $defs }, { [name]: value })[name];

test.each([
  [FLOAT, LARGE],
  [{ type: ["number", "null"] }, -LARGE],
  [{ anyOf: [FLOAT, { type: "null" }] }, LARGE],
  [{ allOf: [{ $ref: "#/$defs/a~1float" }] }, LARGE],
  [{ items: { properties: { mass: FLOAT } } }, [{ mass: LARGE }]],
  [{ prefixItems: [INTEGER, FLOAT] }, [1, LARGE]],
  [{ additionalProperties: FLOAT }, { sun: LARGE }],
  [{ $ref: "#" }, { value: { value: Number.MAX_SAFE_INTEGER } }],
])("with the schema %j, %j is sent", (schema, value) => {
  expect(check(schema, value)).toEqual(value);
});

test.each([
  [INTEGER, LARGE],
  [INTEGER, 1e18],
  [undefined, LARGE],
  [{ type: "string" }, LARGE],
  [FLOAT, Number.POSITIVE_INFINITY],
  [{ type: "number", format: "int64" }, LARGE],
  [{ type: "number", multipleOf: 1 }, LARGE],
  [{ oneOf: [FLOAT, INTEGER] }, LARGE],
  [{ type: ["number", "string"] }, LARGE],
  [{ items: [INTEGER, FLOAT] }, [LARGE, 1]],
  [{ $ref: "#/$defs/loop" }, LARGE],
  [{ $ref: "#/$defs/missing%" }, LARGE],
])("with the schema %j, %j is refused", (schema, value) => {
  expect(() => check(schema, value)).toThrow("may have been rounded");
});

test.each(["id", "ID", "message_id", "userId", "userIDs", "id_list"])(
  "a number named %s is an id",
  (name) => {
    expect(() => check({ items: FLOAT }, [LARGE], name)).toThrow(`"${name}.0"`);
  },
);

test.each(["grid", "idle", "GRID", "maxIdle"])("a number named %s is a float", (name) => {
  expect(check(FLOAT, LARGE, name)).toBe(LARGE);
});

test.each([
  [INTEGER, `"${ID}"`, ID],
  [FLOAT, `"${ID}"`, ID],
  [{ type: "string" }, ID, `"${ID}"`],
  [{ type: ["integer", "string"] }, `"${ID}"`, `"${ID}"`],
  [undefined, `"${ID}"`, `"${ID}"`],
  [undefined, ID, ID],
  [INTEGER, "9".repeat(400), "9".repeat(400)],
])("exact digits take the type of the schema %j", (schema, written, sent) => {
  expect(JSON.stringify(check(schema, parseExactJson(written)))).toBe(sent);
});

test("a form offers no rounded default or choice", () => {
  const [field] = createFormFields({
    properties: { id: { ...INTEGER, default: LARGE, enum: [LARGE] } },
  });

  expect(field.kind).toBe("integer");
  expect(field.initial).toBeUndefined();
});
