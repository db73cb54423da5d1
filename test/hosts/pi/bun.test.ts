import { expect, test } from "vitest";
import { httpFixture } from "../../support/http-server.ts";
import { call, scriptedModel } from "../../support/model.ts";
import { EXTENSION_FLAGS, isBun, MODEL_FLAGS, runPi } from "../../support/pi.ts";
import { sandbox } from "../../support/sandbox.ts";

test.runIf(isBun)(
  "under Bun, a silent HTTP call may last longer than fetch's idle limit",
  async () => {
    using server = await httpFixture();
    using box = sandbox({ s: { url: server.url, exposure: "direct" } });
    // This lowers Bun's limit from five minutes to one second. Bun checks it only every four seconds, so the call is longer.
    const env = { BUN_CONFIG_HTTP_IDLE_TIMEOUT: "1" };
    using model = await scriptedModel(box, [call("mcp__s__steps", { count: 1, ms: 10_000 })]);

    await runPi(box, [...EXTENSION_FLAGS, ...MODEL_FLAGS, "-p", "Go"], { env });

    expect(model.results()).toEqual(["stepped"]);
  },
);
