import fc from "fast-check";

/** Generates random strings that are made of only these characters. */
export function createTextArbitrary(characters, constraints = {}) {
  return fc.string({ unit: fc.constantFrom(...characters), ...constraints });
}
