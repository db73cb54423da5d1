import { setTimeout as sleep } from "node:timers/promises";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { call, script, scriptedModel } from "../test/support/model.ts";
import { MODEL, OURS, PI } from "../test/support/pi.ts";
import { everything, fixture } from "../test/support/servers.ts";
import { type Box, referenceServers, warmed, withMillionCalls } from "./load.ts";
import { interleave, median, processTree, report, type Sample } from "./measure.ts";

const NO_MCP = ["--no-mcp"];

interface Run {
  steps?: unknown[];
  /** How long the model holds its first reply before memory is read, so that servers have finished starting. */
  holdMs?: number;
  expected?: string;
}

async function runPi(
  box: Box,
  flags: string[],
  { steps = [], holdMs, expected }: Run = {},
): Promise<Sample> {
  let megabytes = 0;
  const hold = async (): Promise<string> => {
    await sleep(holdMs);
    megabytes = processTree(child.pid ?? 0).reduce((sum, each) => sum + each.megabytes, 0);
    return "Finished";
  };
  using model = await scriptedModel(box, holdMs ? [hold] : [...steps]);
  const start = performance.now();
  const child = box.start(process.execPath, [PI, ...flags, ...MODEL, "--no-session", "-p", "Go"]);
  child.stdin.end();
  child.stdout.resume();
  child.stderr.resume();
  await new Promise((done) => child.on("close", done));
  if (expected && !model.results().at(-1)?.includes(expected))
    throw new Error(`The call failed: ${model.results()}`);
  const [{ at, messages, tools }] = model.requests;
  return {
    first: at - start,
    whole: performance.now() - start,
    usualStep: median(
      model.requests.slice(1).map((request, before) => request.at - model.requests[before].at),
    ),
    lastStep: model.requests.at(-1).at - (model.requests.at(-2)?.at ?? 0),
    megabytes,
    tokens: countTokens(JSON.stringify({ messages, tools })),
  };
}

/** An extension that hands Pi the same tools and does nothing else: the least that any replacement could cost. */
async function toolsOnly(box: Box): Promise<string[]> {
  const source = `export default (pi) => {
    for (const { server, name, exposure, description, inputSchema, outputSchema } of JSON.parse(${JSON.stringify((await box.cli("tools", "--json")).stdout)})) {
      pi.registerTool({
        name: \`mcp__\${server}__\${name.replaceAll("-", "_")}\`,
        exposure: exposure === "direct" ? exposure : "deferred",
        namespace: { name: \`mcp__\${server}\` },
        description, parameters: inputSchema, outputSchema, execute() {},
      });
    }
    pi.registerCommand("mcp", { handler() {} });
    pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "codemode"]));
  }`;
  return ["-e", box.write("~/tools-only.ts", source)];
}

export async function startUp(): Promise<void> {
  using box = await warmed(referenceServers(12));
  using tenfold = await warmed(referenceServers(120));
  const least = await toolsOnly(box);
  const contenders = (run?: Run) => ({
    floor: () => runPi(box, least, run),
    none: () => runPi(box, NO_MCP, run),
    ours: () => runPi(box, OURS, run),
    builtIn: () => runPi(box, [], run),
    tenfold: () => runPi(tenfold, OURS, run),
  });
  const time = await interleave(41, contenders());
  const memory = await interleave(3, contenders({ holdMs: 4000 }));
  for (const [measure, unit, key, { none, floor, ours, builtIn, tenfold }] of [
    ["Pi's start to its first model request", "ms", "first", time],
    ["Memory of Pi's process tree", "MB", "megabytes", memory],
  ] as const) {
    report(
      measure,
      unit,
      ours[key],
      { "no MCP": none[key], "tools only": floor[key], "built-in": builtIn[key] },
      1.15,
    );
    report("The same with 120 servers", unit, tenfold[key], { "12 servers": ours[key] }, 10);
  }
}

export async function manyTools(): Promise<void> {
  using box = await warmed({ big: fixture({ only: true, count: 5000 }) });
  const run = {
    steps: [script('return await tools.mcp__big__tool_4321({ id: "a" })')],
    expected: "tool_4321 got",
  };
  const { ours, builtIn } = await interleave(7, {
    ours: () => runPi(box, OURS, run),
    builtIn: () => runPi(box, [], run),
  });
  report(
    "A run that calls one of 5,000 tools from codemode",
    "ms",
    ours.whole,
    { "built-in": builtIn.whole },
    0.1,
  );
}

export async function promptTokens(): Promise<void> {
  using box = await warmed(referenceServers(12, false));
  using gateway = await warmed(referenceServers(12, false), { autoEnableCodemode: false });
  const tokens = async (where: Box, flags: string[]): Promise<number> =>
    (await runPi(where, flags)).tokens;
  const [none, builtIn] = [await tokens(box, NO_MCP), await tokens(box, [])];
  report(
    "First request, all servers codemode",
    "tokens",
    await tokens(box, OURS),
    { "built-in": builtIn, "no MCP": none },
    1.1,
  );
  report(
    "What the gateway alone adds to it",
    "tokens",
    (await tokens(gateway, OURS)) - none,
    { "built-in": builtIn - none },
    0.5,
  );
}

export async function calls(): Promise<void> {
  using box = await warmed({ s: everything({ toolExposure: { echo: "direct" } }) });
  const both = (rounds: number, run: Run) =>
    interleave(rounds, { ours: () => runPi(box, OURS, run), builtIn: () => runPi(box, [], run) });
  const steps = Array.from({ length: 100 }, () => call("mcp__s__echo", { message: "m" }));
  const direct = await both(15, { steps, expected: "Echo" });
  const measure = "An echo call, from one request of the model's to the next";
  report(measure, "ms", direct.ours.usualStep, { "built-in": direct.builtIn.usualStep }, 1.05);

  const echoes = (count: number): unknown =>
    script(
      `for (let n = 0; n < ${count}; n++) await tools.mcp__s__echo({ message: "m" }); return "done"`,
    );
  const { ours, builtIn } = await both(7, { steps: [echoes(100), echoes(1000)], expected: "done" });
  report("1,000 echo calls from one script", "ms", ours.lastStep, { "built-in": builtIn.lastStep });
}

export async function startWithUsage(): Promise<void> {
  using fresh = await warmed(referenceServers(12));
  using used = await withMillionCalls(await warmed(referenceServers(12)));
  const { none, million } = await interleave(41, {
    none: () => runPi(fresh, OURS),
    million: () => runPi(used, OURS),
  });
  report(
    "Pi's start, with a million recorded calls",
    "ms",
    million.first,
    { none: none.first },
    1.05,
  );
}
