import fc from "fast-check";
import { expect, test } from "vitest";
import { EventReader } from "../../../src/runtime/connection/event-reader.ts";
import { LineReader } from "../../../src/runtime/connection/framing.ts";

function split(bytes, cuts) {
  const inner = cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b);
  const offsets = [0, ...inner, bytes.length];

  return offsets.slice(1).map((end, at) => bytes.subarray(offsets[at], end));
}

function readLines(bytes, cuts, limit) {
  const seen = [];
  const reader = new LineReader(limit, {
    onLine: (line) => seen.push(line),
    onTooLong: ({ outline }) => seen.push(...outline.messages().map(({ id }) => id)),
  });

  for (const chunk of split(bytes, cuts)) reader.push(chunk);

  return seen;
}

function readEvents(text, cuts, limit) {
  const reader = new EventReader(limit);
  const events = split(Buffer.from(text), cuts).flatMap((chunk) => reader.push(chunk));

  return [...events, ...reader.end()];
}

const cuts = fc.array(fc.nat(), { maxLength: 40 });

test("messages come out whole wherever the stream is cut", () => {
  const lines = fc.array(fc.string({ unit: "grapheme" }).map((text) => JSON.stringify({ text })));
  fc.assert(
    fc.property(lines, cuts, fc.constantFrom("\n", "\r\n", "\n\n"), (sent, at, end) => {
      expect(readLines(Buffer.from(sent.map((line) => line + end).join("")), at, 10_000)).toEqual(
        sent,
      );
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
        expect(readLines(Buffer.from(`${line}\n"next"\n`), at, 1000)).toEqual([id, '"next"']);
      },
    ),
  );
});

test("an oversized batch gives each id, whatever surrounds it", () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.string(), cuts, (value, id, at) => {
      const batch = [
        { result: { value }, id, extra: '\\"}'.repeat(2000), jsonrpc: "2.0" },
        { jsonrpc: "2.0", result: [{ id: 1 }], id: 7 },
      ];

      expect(readLines(Buffer.from(`${JSON.stringify(batch)}\n`), at, 1000)).toEqual([id, 7]);
    }),
  );
});

const lineEnds = fc.constantFrom("\n", "\r\n", "\r");

test("events come out whole wherever the stream is cut", () => {
  const lines = [
    ...["\uFEFFdata: é: 1", "data:  2", "id: a", ""],
    ...[": comment", ""],
    ...["id:b", "retry: 5", ""],
    ...["event: endpoint", "data:/mcp"],
  ];

  fc.assert(
    fc.property(lineEnds, cuts, (end, at) => {
      expect(readEvents(lines.join(end), at, 1000)).toEqual([
        { id: "a", data: "é: 1\n 2" },
        { id: "b", retry: "5", data: "" },
        { event: "endpoint", data: "/mcp" },
      ]);
    }),
  );
});

test("an oversized event of many lines gives its ids, and the next is read", () => {
  const message = { result: { rows: Array(500).fill({ id: 1 }) }, id: 7, jsonrpc: "2.0" };
  const data = JSON.stringify(message, null, 1).split("\n");
  const lines = [...data.map((line) => `data: ${line}`), "id: a", "", "data: next", "", ""];

  fc.assert(
    fc.property(lineEnds, cuts, (end, at) => {
      const [oversized, next] = readEvents(lines.join(end), at, 1000);

      expect(oversized.id).toBe("a");
      expect(oversized.data.outline.messages()).toEqual([{ ...message, result: {} }]);
      expect(next).toEqual({ data: "next" });
    }),
  );
});
