import { expect, test } from "vitest";
import { createFormFields, validateField, valuesToJson } from "../../src/shared/form.ts";

test("a form keeps the digits of a long integer", () => {
  const fields = createFormFields({
    properties: { id: { type: "integer" }, ids: { type: "array" } },
  });
  const values = { id: "9007199254740993", ids: "[9007199254740995]" };
  expect(validateField(fields[0], values.id)).toBeUndefined();
  expect(JSON.stringify(valuesToJson(fields, values))).toBe(
    '{"id":9007199254740993,"ids":[9007199254740995]}',
  );
});

test("validation finishes quickly when the field's pattern backtracks", () => {
  const field = { kind: "text", bounds: { pattern: "^(a+)+b$" } };

  expect(validateField(field, "a".repeat(60))).toBeUndefined();
});
