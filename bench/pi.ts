import { compileGlob } from "../src/shared/glob.ts";
import { call, script } from "../test/support/model.ts";
import { EXTENSION_FLAGS } from "../test/support/pi.ts";
import { everything, filesystem, fixture } from "../test/support/servers.ts";
import { writeBareExtension } from "./floors.ts";
import { type Box, createCachedHome, listReferenceServers, recordMillionCalls } from "./load.ts";
import { interleave, measureTime, report } from "./measure.ts";
import { type Run, runPi } from "./run-pi.ts";

const NO_MCP = ["--no-mcp"];

/** An extension that hands Pi the same tools and does nothing else: the least that any replacement could cost. */
async function writeToolsOnlyExtension(box: Box): Promise<string[]> {
  const source = `export default (pi) => {
    for (const { server, name, exposure, description, inputSchema, outputSchema } of JSON.parse(${JSON.stringify((await box.cli("tools", "--json")).stdout)})) {
      pi.registerTool({
        name: \`mcp__\${server}__\${name.replaceAll("-", "_")}\`,
        exposure: exposure === "direct" ? exposure : "deferred",
        namespace: { name: \`mcp__\${server}\` },
        description, parameters: inputSchema, outputSchema, execute: () => ({ content: [] }),
      });
    }
    pi.registerCommand("mcp", { handler() {} });
    pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "codemode"]));
  }`;

  return ["-e", box.write("~/tools-only.ts", source)];
}

export async function startUp(): Promise<void> {
  using box = await createCachedHome(listReferenceServers(12));
  using tenfold = await createCachedHome(listReferenceServers(120));
  const toolsOnly = await writeToolsOnlyExtension(box);
  const createVariants = (run?: Run) => ({
    floor: () => runPi(box, toolsOnly, run),
    none: () => runPi(box, NO_MCP, run),
    ours: () => runPi(box, EXTENSION_FLAGS, run),
    builtIn: () => runPi(box, [], run),
    tenfold: () => runPi(tenfold, EXTENSION_FLAGS, run),
  });
  const time = await interleave(41, createVariants());
  const memory = await interleave(3, createVariants({ holdMs: 4000 }));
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
  using box = await createCachedHome({ big: fixture({ only: true, count: 5000 }) });
  const run = {
    steps: [script('return await tools.mcp__big__tool_4321({ id: "a" })')],
    expected: "tool_4321 got",
  };
  const toolsOnly = await writeToolsOnlyExtension(box);

  const { ours, builtIn, floor } = await interleave(7, {
    floor: () => runPi(box, toolsOnly, { steps: run.steps }),
    ours: () => runPi(box, EXTENSION_FLAGS, run),
    builtIn: () => runPi(box, [], run),
  });

  report(
    "A run that calls one of 5,000 tools from codemode",
    "ms",
    ours.whole,
    { "built-in": builtIn.whole, "tools only": floor.whole },
    0.1,
  );
}

export async function lockedStart(): Promise<void> {
  const servers = { big: fixture({ only: true, count: 5000 }) };
  using unlocked = await createCachedHome(servers);
  using locked = await createCachedHome(servers);
  if ((await locked.cli("lock")).code !== 0) throw new Error("The server was not locked");

  const { ours, none } = await interleave(21, {
    ours: () => runPi(locked, EXTENSION_FLAGS),
    none: () => runPi(unlocked, EXTENSION_FLAGS),
  });

  report(
    "Pi's start, with a lock of 5,000 tools",
    "ms",
    ours.first,
    { "no lock": none.first },
    1.1,
  );
}

export async function promptTokens(): Promise<void> {
  using box = await createCachedHome(listReferenceServers(12, false));
  using gateway = await createCachedHome(listReferenceServers(12, false), {
    autoEnableCodemode: false,
  });
  const tokens = async (where: Box, flags: string[]): Promise<number> =>
    (await runPi(where, flags)).tokens;
  const [none, builtIn] = [await tokens(box, NO_MCP), await tokens(box, [])];

  report(
    "First request, all servers codemode",
    "tokens",
    await tokens(box, EXTENSION_FLAGS),
    { "built-in": builtIn, "no MCP": none },
    1.1,
  );

  report(
    "What the gateway alone adds to it",
    "tokens",
    (await tokens(gateway, EXTENSION_FLAGS)) - none,
    { "built-in": builtIn - none },
    0.5,
  );
}

export async function calls(): Promise<void> {
  using box = await createCachedHome({ s: everything({ toolExposure: { echo: "direct" } }) });
  const createVariants = (run: Run) => ({
    ours: () => runPi(box, EXTENSION_FLAGS, run),
    builtIn: () => runPi(box, [], run),
  });
  const steps = Array.from({ length: 100 }, () => call("mcp__s__echo", { message: "m" }));
  const direct = await interleave(15, createVariants({ steps, expected: "Echo" }));
  const measure = "An echo call, from one request of the model's to the next";

  report(measure, "ms", direct.ours.usualStep, { "built-in": direct.builtIn.usualStep }, 1.05);

  const echoes = (count: number): unknown =>
    script(
      `for (let n = 0; n < ${count}; n++) await tools.mcp__s__echo({ message: "m" }); return "done"`,
    );
  const scripts = { steps: [echoes(100), echoes(1000)], expected: "done" };
  const bareExtension = writeBareExtension(box, everything());
  const { ours, builtIn, floor } = await interleave(11, {
    ...createVariants(scripts),
    floor: () => runPi(box, bareExtension, scripts),
  });

  report(
    "1,000 echo calls from one script",
    "ms",
    ours.lastStep,
    { "built-in": builtIn.lastStep, "a bare extension": floor.lastStep },
    1,
  );
}

/** A mix of every test, none of which applies, so that each call is judged by all of them. */
function listArgumentRules(count: number): object[] {
  const createTests = (at: number): object[] => [
    { under: `~/private-${at}` },
    { glob: `**/secret-${at}/**/*.{key,pem}` },
    { glob: `~/notes-${at}/*.md` },
    { is: `/etc/file-${at}` },
  ];

  return Array.from({ length: count }, (_, at) => ({
    tool: at % 3 === 0 ? "*" : "get_file_info",
    when: { path: createTests(at)[at % 4] },
    access: at % 2 === 0 ? "refuse" : "ask",
  }));
}

export async function argumentRules(): Promise<void> {
  const createHome = (argumentRules: object[] | undefined): Promise<Box> =>
    createCachedHome({
      s: filesystem({ toolExposure: { get_file_info: "direct" }, argumentRules }),
    });
  using withRules = await createHome(listArgumentRules(100));
  using withNone = await createHome(undefined);

  const runCalls = (box: Box) => () => {
    const step = call("mcp__s__get_file_info", { path: box.write("src/a.ts", "") });

    return runPi(box, EXTENSION_FLAGS, { steps: Array(100).fill(step), expected: "size" });
  };
  const { rules, none } = await interleave(15, {
    rules: runCalls(withRules),
    none: runCalls(withNone),
  });

  report(
    "A call with a path, judged by 100 argument rules",
    "ms",
    rules.usualStep,
    { "no rules": none.usualStep },
    1.05,
  );

  const matches = compileGlob(["**", "*a*a*a*a*a*a*?b"]);
  const matchText = (length: number) => () =>
    measureTime(async () => matches(["a".repeat(length)]));
  const { short, long } = await interleave(15, {
    short: matchText(100_000),
    long: matchText(1_000_000),
  });

  report(
    "A glob with seven wildcards, on a 1 MB argument",
    "ms",
    long.ms,
    { "100 KB": short.ms },
    15,
  );
}

export async function startWithUsage(): Promise<void> {
  using fresh = await createCachedHome(listReferenceServers(12));
  using used = await recordMillionCalls(await createCachedHome(listReferenceServers(12)));

  const { none, million } = await interleave(41, {
    none: () => runPi(fresh, EXTENSION_FLAGS),
    million: () => runPi(used, EXTENSION_FLAGS),
  });

  report(
    "Pi's start, with a million recorded calls",
    "ms",
    million.first,
    { none: none.first },
    1.05,
  );
}
