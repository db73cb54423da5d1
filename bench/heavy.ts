// Measures heavy loads: thousands of tools, floods of messages, and other clients' large files.
import { rmSync } from "node:fs";
import { MB } from "../src/shared/limits.ts";
import { call, scriptedModel } from "../test/support/model.ts";
import { EXTENSION_FLAGS, interactivePi } from "../test/support/pi.ts";
import { CLI, sandbox } from "../test/support/sandbox.ts";
import { fixture } from "../test/support/servers.ts";
import { runInPty } from "../test/support/terminal.ts";
import { type Box, createCachedHome, createClaudeState } from "./load.ts";
import { interleave, measureTime, report, type Sample } from "./measure.ts";
import { runPi } from "./run-pi.ts";

const remove = (box: Box, name: string): void =>
  rmSync(box.path(name), { recursive: true, force: true });
const callGateway = (tool: string, args: object = {}): unknown =>
  call("mcp", { tool, args: JSON.stringify(args) });

export async function coldTools(): Promise<void> {
  const servers = { big: fixture({ only: true, count: 5000 }) };
  using box = await createCachedHome(servers);
  using fresh = sandbox(servers);
  const run = { steps: [callGateway("big_tool_4321", { id: "a" })], expected: "tool_4321 got" };

  const { cold, warm } = await interleave(7, {
    cold() {
      remove(fresh, "~/.pi/agent/mcp-manager");
      return runPi(fresh, EXTENSION_FLAGS, run);
    },
    warm: () => runPi(box, EXTENSION_FLAGS, run),
  });

  report(
    "A run that calls one of 5,000 tools through the gateway, cold",
    "ms",
    cold.whole,
    { warm: warm.whole },
    2,
  );
}

/** The big server lists its tools as the model makes the first of forty calls. The slowest call counts. */
export async function arrivingTools(): Promise<void> {
  using quiet = await createCachedHome({ small: fixture() });
  using busy = await createCachedHome({ small: fixture() });
  let round = 0;
  const runCalls = (box: Box, expected: string): Promise<Sample> => {
    const step = (): unknown => {
      box.write(`~/go${round}`, "");
      return callGateway("small_echo", { said: "hi" });
    };
    return runPi(box, EXTENSION_FLAGS, { steps: [...Array(40).fill(step), call("mcp")], expected });
  };

  const { during, usual } = await interleave(9, {
    during() {
      busy.servers({
        small: fixture(),
        big: fixture({ only: true, count: 8000, waitFor: `go${++round}` }),
      });
      return runCalls(busy, "8,000 tools");
    },
    usual: () => runCalls(quiet, "small"),
  });

  report(
    "A call to a small server, while 8,000 cold tools arrive",
    "ms",
    during.slowestStep,
    { usual: usual.slowestStep },
    4,
  );
}

export async function floods(): Promise<void> {
  using box = await createCachedHome({ s: fixture({}, { exposure: "direct" }) });
  const times = 100_000;
  const params = { level: "info", data: "Fetched https://example.com/items?page=2 in 31 ms" };
  for (const [what, step, expected] of [
    [
      "log notifications",
      call("mcp__s__notify", { method: "notifications/message", params, times }),
      "sent",
    ],
    ["lines of noise on stdout", call("mcp__s__raw", { line: params.data, times }), "written"],
  ] as const) {
    const run = { steps: [call("mcp__s__echo"), step], expected };
    const { ours, builtIn } = await interleave(5, {
      ours: () => runPi(box, EXTENSION_FLAGS, run),
      builtIn: () => runPi(box, [], run),
    });
    report(
      `A call during 100,000 ${what}`,
      "ms",
      ours.lastStep,
      { "built-in": builtIn.lastStep },
      1,
    );
  }
}

export async function importing(): Promise<void> {
  const entry = (at: number): [string, object] => [
    `server-${at}`,
    {
      command: "npx",
      args: ["-y", `package-${at}`],
      env: { API_KEY: `secret-value-${at}`, REGION: `\${REGION_${at}}` },
    },
  ];
  const measureImport = (count: number) => async (): Promise<Sample> => {
    using box = sandbox();
    box.write("~/.cursor/mcp.json", {
      mcpServers: Object.fromEntries(Array.from({ length: count }, (_, at) => entry(at))),
    });
    const sample = await measureTime(() => box.cli("import", "--yes"));
    if (Object.keys(box.json().mcpServers).length !== count)
      throw new Error("Not all were imported");
    return sample;
  };

  const { thousand, hundred } = await interleave(3, {
    thousand: measureImport(1000),
    hundred: measureImport(100),
  });

  report("Importing 1,000 servers", "ms", thousand.ms, { "100": hundred.ms }, 10);
}

/** Measures until other clients' servers are on screen, because the first frame is drawn before their files are read. */
export async function emptyManager(): Promise<void> {
  const measureOpening = (megabytes: number) => async (): Promise<Sample> => {
    using box = sandbox();
    box.write("~/.claude.json", createClaudeState(megabytes * MB));
    using _ = await scriptedModel(box);
    await using pi = await interactivePi(box, [], {
      env: { NODE_OPTIONS: "--max-old-space-size=512" },
    });
    return await measureTime(async () => {
      await pi.submit("/mcp");
      await pi.sees("Claude Code:");
    });
  };

  const { large, small } = await interleave(3, {
    large: measureOpening(58),
    small: measureOpening(0),
  });

  report(
    "Opening `/mcp` with no servers, and a 58 MB `~/.claude.json`",
    "ms",
    large.ms,
    { "a small one": small.ms },
    1.5,
  );
}

export async function wideText(): Promise<void> {
  using box = sandbox({ s: fixture() });
  const measureResultScreen = (unit: string) => async (): Promise<Sample> => {
    box.servers({
      s: fixture({
        only: true,
        tools: [
          {
            name: "big",
            annotations: { readOnlyHint: true },
            inputSchema: {
              type: "object",
              properties: {
                bytes: { type: "number", default: 999_999 },
                unit: { type: "string", default: unit },
              },
            },
          },
        ],
      }),
    });
    await using terminal = runInPty(box, process.execPath, [CLI]);
    await terminal.sees("1 up");
    terminal.press("2", "t");
    await terminal.sees("999999");
    return await measureTime(() => {
      terminal.press("enter");
      return terminal.sees("PgUp, PgDn");
    });
  };

  const { chinese, ascii } = await interleave(5, {
    chinese: measureResultScreen("漢字。"),
    ascii: measureResultScreen("abcdefghi"),
  });

  report("Showing a 1 MB result in Chinese", "ms", chinese.ms, { ASCII: ascii.ms }, 1.1);
}
