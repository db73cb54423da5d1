import { getEventListeners } from "node:events";
import { expect, test } from "vitest";
import { joinSignals } from "../../src/shared/abort.ts";

test("a joined signal aborts with the first source's reason, and lets go of the others", () => {
  const caller = new AbortController();
  const closing = new AbortController();
  const { signal } = joinSignals([caller.signal, undefined, closing.signal]);
  expect(signal.aborted).toBe(false);

  caller.abort("Cancelled");
  expect(signal.reason).toBe("Cancelled");
  expect(getEventListeners(closing.signal, "abort")).toEqual([]);
});

test("a source that has aborted already aborts the joined signal at once", () => {
  const { signal } = joinSignals([new AbortController().signal, AbortSignal.abort("Closed")]);

  expect(signal.reason).toBe("Closed");
});

test("a released signal no longer follows its sources", () => {
  const closing = new AbortController();
  const { signal, release } = joinSignals([closing.signal]);

  release();
  closing.abort();
  expect(signal.aborted).toBe(false);
});
