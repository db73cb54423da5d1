import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { serializeDeclaration } from "../src/runtime/catalog/tokens.ts";
import { findNpxFolder } from "../src/runtime/launch/npx-folder.ts";
import { MB } from "../src/shared/limits.ts";
import { httpFixture } from "../test/support/http-server.ts";
import { startTestManager } from "../test/support/manager.ts";
import { runPi } from "../test/support/pi.ts";
import { CLI, sandbox } from "../test/support/sandbox.ts";
import { fixture, memory } from "../test/support/servers.ts";
import { runInPty } from "../test/support/terminal.ts";
import { type Box, createCachedHome, listReferenceServers, recordMillionCalls } from "./load.ts";
import {
  interleave,
  measureTime,
  median,
  READ_PEAK_KILOBYTES,
  report,
  type Sample,
} from "./measure.ts";

export async function listing(): Promise<void> {
  using box = await createCachedHome(listReferenceServers(12));

  const { cached, ours, pi } = await interleave(7, {
    cached: () => measureTime(() => box.cli("list", "--cached")),
    ours: () => measureTime(() => box.cli("list")),
    pi: () => measureTime(() => runPi(box, ["mcp", "list"])),
  });

  report("`list --cached`", "ms", cached.ms, { "`pi mcp list`": pi.ms }, 0.05);

  report("`list`", "ms", ours.ms, { "`pi mcp list`": pi.ms }, 1);
}

/** Needs the npm registry, for the first install. */
export async function npxStart(): Promise<void> {
  const spec = "@modelcontextprotocol/server-memory@2026.8.31";
  using box = sandbox({ npx: { command: "npx", args: ["-y", spec] } });
  const inherited = Object.entries(process.env).filter(([name]) =>
    /^(?:PATH|NODE_EXTRA_CA_CERTS|\w+_proxy)$/i.test(name),
  );
  const registry = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim();

  Object.assign(box.env, Object.fromEntries(inherited), { npm_config_registry: registry });

  const program = join(
    findNpxFolder([spec], box.path("~/.npm")),
    "node_modules/.bin/mcp-server-memory",
  );
  box.servers({ ...box.json().mcpServers, plain: { command: program } });

  const call = (server: string) => () =>
    measureTime(async () => {
      const { code, stderr } = await box.cli("call", server, "read_graph");
      if (code !== 0) throw new Error(stderr);
    });
  const { npx, plain } = await interleave(21, { npx: call("npx"), plain: call("plain") });

  report(
    "A call to an installed npx server",
    "ms",
    npx.ms,
    { "its program by name": plain.ms },
    1.15,
  );
}

/** Set MCPORTER to the path of mcporter's program, to measure it too. */
export async function sessionCall(): Promise<void> {
  using box = sandbox({ memory: memory() });
  const { MCPORTER } = process.env;
  const mcporterConfig = box.write("~/mcporter.json", {
    mcpServers: { memory: memory({ lifecycle: "keep-alive" }) },
    imports: [],
  });

  const runNode =
    (...args: string[]) =>
    () =>
      measureTime(async () => {
        const { code, stderr } = await box.run(process.execPath, args);
        if (code !== 0) throw new Error(stderr);
      });
  const runMcporter = (...args: string[]) =>
    runNode(MCPORTER ?? "", "--config", mcporterConfig, ...args);

  const { bare, ours, peer } = await interleave(31, {
    bare: runNode("-e", "0"),
    ours: runNode(CLI, "call", "memory", "search_nodes", "query=cats", "--session", "bench"),
    peer: MCPORTER ? runMcporter("call", "memory.search_nodes", "query=cats") : async () => ({}),
  });

  if (MCPORTER) await runMcporter("daemon", "stop")();

  report(
    "A warm call in a session",
    "ms",
    ours.ms,
    { "`node -e 0`": bare.ms, ...(MCPORTER && { mcporter: peer.ms }) },
    2.5,
  );
}

export async function bulkEdit(): Promise<void> {
  const entry = (at: number): [string, object] => [
    `server-${at}`,
    { command: "npx", args: ["-y", `package-${at}`], env: { REGION: `region-${at}` } },
  ];

  const disableAll = (count: number) => async (): Promise<Sample> => {
    using box = sandbox(Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at))));
    const sample = await measureTime(() => box.cli("disable", "*"));

    if (box.read().match(/"enabled": false/g)?.length !== count)
      throw new Error("Not all were disabled");

    return sample;
  };

  const { many, few } = await interleave(11, { many: disableAll(300), few: disableAll(30) });

  report("`disable '*'` with 300 servers", "ms", many.ms, { "30": few.ms }, 3);
}

/** Two shapes of a 5 MB config: many rules, and many small values beside the servers. */
export async function largeEdit(): Promise<void> {
  const rules = Array.from({ length: 280 }, (_, at) => [`tool_number_${at}`, "direct"]);
  const entry = { command: "server", toolExposure: Object.fromEntries(rules) };
  const servers = Array.from({ length: 500 }, (_, at) => [`s${at}`, entry]);

  using withRules = sandbox(Object.fromEntries(servers));
  using withNotes = sandbox(
    { s1: { command: "server" } },
    { notes: Array(370_000).fill("a-note") },
  );

  for (const [shape, box] of Object.entries({ rules: withRules, "small values": withNotes })) {
    const run = async (...words: string[]): Promise<void> => {
      const { code, stderr } = await box.cli(...words);
      if (code !== 0) throw new Error(stderr);
    };

    const { edit, list } = await interleave(7, {
      edit: () => measureTime(() => run("disable", "s1").then(() => run("undo"))),
      list: () => measureTime(() => run("list", "--cached", "s1")),
    });

    report(
      `An edit and its undo in a 5 MB config of ${shape}`,
      "ms",
      edit.ms,
      { "`list --cached`": list.ms },
      4,
    );
  }
}

async function measureFirstFrame(box: Box): Promise<Sample> {
  const start = performance.now();
  await using terminal = runInPty(box, process.execPath, [CLI]);
  await terminal.sees("files1");
  const ms = performance.now() - start;
  terminal.press("q");
  await terminal.exited;

  return { ms };
}

export async function firstFrame(): Promise<void> {
  using box = await createCachedHome(listReferenceServers(12));
  using used = await recordMillionCalls(await createCachedHome(listReferenceServers(12)));

  const { bare, ours, million } = await interleave(21, {
    bare: () => measureTime(() => runInPty(box, process.execPath, ["-e", "0"]).exited),
    ours: () => measureFirstFrame(box),
    million: () => measureFirstFrame(used),
  });

  report("The standalone manager's first frame", "ms", ours.ms, { "`node -e 0`": bare.ms }, 6);

  report("The same, with a million recorded calls", "ms", million.ms, { none: ours.ms }, 1.05);
}

/** From writing Down or Up to the pty, until the cursor is drawn on the next row. */
async function measureKeyToFrame(box: Box): Promise<Sample> {
  await using terminal = runInPty(box, process.execPath, [CLI], { columns: 120, rows: 40 });
  await terminal.sees("1 up");
  terminal.press("2");
  await terminal.sees("> tool_0 ");
  const times: number[] = [];
  for (let key = 1; key <= 60; key++) {
    await sleep(25);
    const { ms } = await measureTime(() => {
      terminal.press(key % 2 ? "down" : "up");
      return terminal.sees(`> tool_${key % 2} `);
    });
    times.push(ms);
  }
  terminal.press("q");
  await terminal.exited;

  return { ms: median(times) };
}

export async function keys(): Promise<void> {
  using few = sandbox({ s: fixture({ only: true, count: 10 }) });
  using many = sandbox({ s: fixture({ only: true, count: 5000 }) });

  const { ten, thousands } = await interleave(5, {
    ten: () => measureKeyToFrame(few),
    thousands: () => measureKeyToFrame(many),
  });

  report("Key to frame with 5,000 tools", "ms", thousands.ms, { "10 tools": ten.ms }, 1.5);
}

/** The time and peak memory of one CLI run. */
async function measureRun(box: Box, ...args: string[]): Promise<Sample> {
  const peak = box.write(
    "~/print-peak.mjs",
    `process.on("exit", () => console.error("peak", ${READ_PEAK_KILOBYTES}));`,
  );
  const start = performance.now();
  const { code, stderr } = await box.run("sh", [
    "-c",
    'exec "$@" >/dev/null',
    "sh",
    process.execPath,
    "--import",
    peak,
    CLI,
    ...args,
  ]);
  if (code !== 0) throw new Error(stderr);

  return {
    ms: performance.now() - start,
    megabytes: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024,
  };
}

export async function growth(): Promise<void> {
  using http = await httpFixture();
  using box = sandbox({
    stdio: fixture(),
    http: { url: http.url },
    500: fixture({ count: 500 }),
    5000: fixture({ count: 5000 }),
  });
  const result = (server: string, size: number) => () =>
    measureRun(box, "call", server, "big", JSON.stringify({ bytes: size * MB }));
  const pairs = [
    ["A 50 MB result over stdio", "5 MB", result("stdio", 50), result("stdio", 5)],
    ["A 50 MB result over HTTP", "5 MB", result("http", 50), result("http", 5)],
    [
      "Listing 5,000 tools",
      "500 tools",
      () => measureRun(box, "list", "5000"),
      () => measureRun(box, "list", "500"),
    ],
  ] as const;
  for (const [measure, smaller, large, small] of pairs) {
    const costs = await interleave(3, { large, small });
    report(measure, "ms", costs.large.ms, { [smaller]: costs.small.ms }, 10);
    report(
      "Its peak memory",
      "MB",
      costs.large.megabytes,
      { [smaller]: costs.small.megabytes },
      10,
    );
  }
}

export async function estimates(): Promise<void> {
  using box = sandbox(listReferenceServers(3));
  await using manager = await startTestManager(box);
  for (const { name, catalog } of manager.servers()) {
    const tools = catalog?.tools ?? [];
    const sum = (count: (tool: (typeof tools)[number]) => number): number =>
      tools.reduce((total, tool) => total + count(tool), 0);
    const real = sum((tool) => countTokens(serializeDeclaration(name, tool)));
    report(
      `Token estimate, ${name.slice(0, -1)} server`,
      "tokens",
      sum(({ tokens }) => tokens),
      { o200k: real },
      1.15,
    );
  }
}
