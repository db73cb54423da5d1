import { expect, test } from "vitest";
import { computeNextStatus } from "../../src/config/state.ts";

test("an event from an old attempt is ignored, as is any event for a disabled server", () => {
  const createStatus = (attempt, kind) => ({ attempt, state: { kind } });
  expect(computeNextStatus(createStatus(2, "connecting"), createStatus(2, "connected"))).toEqual(
    createStatus(2, "connected"),
  );
  expect(computeNextStatus(createStatus(2, "connecting"), createStatus(1, "failed"))).toEqual(
    createStatus(2, "connecting"),
  );
  expect(computeNextStatus(createStatus(2, "failed"), createStatus(2, "connected"))).toEqual(
    createStatus(2, "failed"),
  );
  expect(computeNextStatus(createStatus(2, "disabled"), createStatus(3, "connecting"))).toEqual(
    createStatus(2, "disabled"),
  );
});
