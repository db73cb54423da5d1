import { test } from "vitest";
import { findBreaches } from "./harness.ts";
import { SCENARIOS } from "./scenarios.ts";

for (const [name, scenario] of Object.entries(SCENARIOS)) {
  test.concurrent(name, async () => {
    const breaches = await findBreaches(scenario);

    // A failed comparison would cut the lines short.
    if (breaches.length > 0) throw new Error(["The rule is broken:", ...breaches].join("\n"));
  });
}
