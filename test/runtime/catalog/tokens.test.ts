import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { serializeDeclaration } from "../../../src/runtime/catalog/tokens.ts";
import { getServerCost } from "../../../src/runtime/store/tools.ts";
import { GATEWAY } from "../../../src/runtime/tools/gateway-declaration.ts";
import { startTestManager } from "../../support/manager.ts";
import { sandbox } from "../../support/sandbox.ts";
import { everything, filesystem, memory } from "../../support/servers.ts";

test("the estimate is within 15% of o200k for every reference server and tool", async () => {
  using box = sandbox({ everything: everything(), files: filesystem(), memory: memory() });
  await using manager = await startTestManager(box);

  for (const server of manager.servers()) {
    const realCounts = server.catalog.tools.map((tool) =>
      countTokens(serializeDeclaration(server.name, tool)),
    );
    const errors = server.catalog.tools.map(({ tokens }, at) => tokens / realCounts[at] - 1);
    errors.push(getServerCost(server).ifDirect / realCounts.reduce((a, b) => a + b) - 1);
    expect(
      Math.max(...errors.map(Math.abs)),
      errors.map((error) => error.toFixed(2)).join(" "),
    ).toBeLessThan(0.15);
  }
});

test("the gateway's declaration is at most 150 tokens", () => {
  expect(countTokens(JSON.stringify({ type: "function", function: GATEWAY }))).toBeLessThanOrEqual(
    150,
  );
});
