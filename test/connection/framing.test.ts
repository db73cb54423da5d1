import fc from "fast-check";
import { expect, test } from "vitest";
import { LineReader, responseIdIn } from "../../src/connection/framing.ts";

function read(bytes, cuts, limit) {
  const seen = [];
  const reader = new LineReader(limit, {
    onLine: (line) => seen.push(line),
    onTooLong: (head, tail) => seen.push(responseIdIn(head, tail)),
  });
  const offsets = [
    0,
    ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b),
    bytes.length,
  ];
  for (let at = 1; at < offsets.length; at++)
    reader.push(bytes.subarray(offsets[at - 1], offsets[at]));
  return seen;
}

const cuts = fc.array(fc.nat(), { maxLength: 40 });

test("messages come out whole wherever the stream is cut", () => {
  const lines = fc.array(fc.string({ unit: "grapheme" }).map((text) => JSON.stringify({ text })));
  fc.assert(
    fc.property(lines, cuts, fc.constantFrom("\n", "\r\n", "\n\n"), (sent, at, end) => {
      expect(read(Buffer.from(sent.map((line) => line + end).join("")), at, 10_000)).toEqual(sent);
    }),
  );
});

test("a response past the limit gives its own id, and the next is read", () => {
  const order = fc.constantFrom(
    ["jsonrpc", "id", "result"],
    ["result", "jsonrpc", "id"],
    ["id", "result", "jsonrpc"],
    ["result", "id", "jsonrpc"],
  );
  fc.assert(
    fc.property(
      order,
      fc.nat(),
      fc.integer({ min: 1000, max: 5000 }),
      cuts,
      (keys, id, size, at) => {
        const fields = {
          jsonrpc: "2.0",
          id,
          result: { id: 1, text: "é".repeat(size), last: { id: 2 } },
        };
        const line = JSON.stringify(Object.fromEntries(keys.map((key) => [key, fields[key]])));
        expect(read(Buffer.from(`${line}\n"next"\n`), at, 1000)).toEqual([id, '"next"']);
      },
    ),
  );
});
