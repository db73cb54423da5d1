import { expect, test } from "vitest";
import { createStatusJudge } from "../../src/policy/exposure.ts";
import { readDraftPolicy, withDirectDefaults } from "../../src/policy/read.ts";

test.each([
  [{}, "codemode"],
  [{ exposure: "hidden", toolExposure: { "get_*": "deferred", "*": "direct" } }, "deferred"],
  [{ toolExposure: { "*": "hidden", get_it: "direct" } }, "direct"],
  [{ directTools: ["get_it"] }, "direct"],
  [{ directTools: true, exposure: "deferred" }, "deferred"],
  [{ exposure: "deferred", forcedDirect: "other, s/get_it" }, "direct"],
  [{ exposure: "direct", forcedDirect: "__none__" }, "codemode"],
  [{ toolExposure: { get_it: "hidden" }, forcedDirect: "s" }, "hidden"],
  [{ toolExposure: { get_it: "direct" }, excludeTools: ["s_get-it"] }, "hidden"],
  [{ exposure: "direct", includeTools: ["other"] }, "hidden"],
])("with %j, a tool's exposure is %s", ({ forcedDirect, ...entry }, exposure) => {
  const policy = withDirectDefaults(readDraftPolicy(entry), "s", {}, forcedDirect);
  const judge = createStatusJudge(policy, { name: "s", tools: [] });

  expect(judge({ name: "get_it", declarable: true }).exposure).toBe(exposure);
});
