// Measures each feature through each interface, on one home and on another with ten times as much of everything.
import { split } from "shlex";
import { createSkill, publishSkills, skillServer } from "../test/support/extensions.ts";
import { call, script } from "../test/support/model.ts";
import { EXTENSION_FLAGS, PI } from "../test/support/pi.ts";
import { CLI, sandbox } from "../test/support/sandbox.ts";
import { connectToServe } from "../test/support/serve.ts";
import { fixture } from "../test/support/servers.ts";
import { runInPty } from "../test/support/terminal.ts";
import type { Box } from "./load.ts";
import { interleave, measureTime, READ_PEAK_KILOBYTES, report, type Sample } from "./measure.ts";
import { runPi } from "./run-pi.ts";

type Feature = (box: Box) => Promise<Sample>;

const repeat = <T>(count: number, create: (at: number) => T): T[] =>
  Array.from({ length: count }, (_, at) => create(at));

async function run(box: Box, line: string): Promise<void> {
  const { code, stdout, stderr } = await box.cli(...split(line));
  if (code !== 0) throw new Error(`${line}: ${stderr || stdout}`);
}

/** Each unit of `size` is 7 tools, and one rule, resource, prompt, skill and disabled server. */
async function createHome(size: number): Promise<Box> {
  const big = fixture(
    {
      count: 7 * size,
      resources: repeat(size, (at) => ({ uri: `notes://${at}`, text: "A note" })),
      prompts: repeat(size, (at) => ({ name: `prompt_${at}` })),
    },
    {
      toolExposure: Object.fromEntries(repeat(size, (at) => [`tool_${7 * at + 1}`, "hidden"])),
      argumentRules: repeat(size, (at) => ({
        tool: "*",
        when: { id: { glob: `secret-${at}/**` } },
        access: "refuse",
      })),
    },
  );
  const others = repeat(size, (at) => [
    `other-${at}`,
    { command: "npx", args: ["-y", `package-${at}`], enabled: false },
  ]);
  const box = sandbox({ big, docs: skillServer(), ...Object.fromEntries(others) });

  publishSkills(
    box,
    Object.fromEntries(repeat(size, (at) => [`topic-${at}`, createSkill(`topic-${at}`)])),
  );
  box.write("~/.cursor/mcp.json", { mcpServers: {} });
  await run(box, "list");
  await run(box, "skill allow docs topic-7 --yes");

  return box;
}

const inShell =
  (...lines: string[]): Feature =>
  (box) =>
    measureTime(async () => {
      for (const line of lines) await run(box, line);
    });

const inPi =
  (step: unknown, expected: string): Feature =>
  async (box) => ({ ms: (await runPi(box, EXTENSION_FLAGS, { steps: [step], expected })).whole });

const inServe =
  (
    work: (client: Awaited<ReturnType<typeof connectToServe>>) => Promise<unknown>,
    ...flags: string[]
  ): Feature =>
  (box) =>
    measureTime(async () => {
      await using client = await connectToServe(box, { flags });
      await work(client);
    });

/** Each step is the keys to press, and then the text to wait for. Only the last step is timed. */
const inManager =
  (...steps: [keys: string[], text: string][]): Feature =>
  async (box) => {
    await using terminal = runInPty(box, process.execPath, [CLI], { columns: 120, rows: 40 });
    let sample: Sample = {};

    await terminal.sees("2 up");

    for (const [keys, text] of steps)
      sample = await measureTime(() => {
        terminal.press(...keys);

        return terminal.sees(text);
      });

    terminal.press("ctrl+c");
    await terminal.exited;

    return sample;
  };

const selectServer = (name: string): [string[], string] => [["/", name, "enter"], `─ ${name} `];
const OPEN_TOOLS: [string[], string] = [["2"], "tool_0"];

const FEATURES: Record<string, Feature> = {
  "Shell: `tools`": inShell("tools"),
  "Shell: `tools --search`": inShell("tools --search ledger"),
  "Shell: `call`": inShell("call big tool_7 id=a"),
  "Shell: `explain`": inShell("explain big tool_7 id=a"),
  "Shell: `resource list`": inShell("resource list big"),
  "Shell: `skill show`": inShell("skill show docs topic-7"),
  "Shell: `doctor`": inShell("doctor"),
  "Shell: `usage`": inShell("usage"),
  "Shell: `export`": inShell("export codex docs"),
  "Shell: `completion words`": inShell("completion words call big tool_7"),
  "Shell: `expose` and `undo`": inShell("expose big hidden tool_2*", "undo"),
  "Shell: `ask` and `undo`": inShell("ask big --writes", "undo"),
  "Shell: `rule` and `undo`": inShell("rule big ask tool_7 --when 'id is x'", "undo"),
  "Shell: `add` and `undo`": inShell("add notes -- notes", "undo"),
  "Shell: `move` and `undo`": inShell("move big private", "undo"),
  "Shell: `lock`, `doctor --locked` and `undo`": inShell("lock", "doctor --locked", "undo"),
  "Shell: `connect` and `undo`": inShell("connect cursor --yes", "undo"),
  "Session: `call`": inShell("call big tool_7 id=a --session bench"),
  "Session: `resource read`": inShell("resource read big notes://7 --session bench"),
  "Pi: a search": inPi(call("mcp", { search: "ledger" }), "tool_"),
  "Pi: a call through the gateway": inPi(
    call("mcp", { tool: "big_tool_7", args: { id: "a" } }),
    "got",
  ),
  "Pi: a call from a script": inPi(script('return tools.mcp__big__tool_7({ id: "a" })'), "got"),
  "Pi: loading a skill": inPi(call("mcp", { skill: "docs/topic-7" }), "The text of"),
  "`serve`: a search": inServe((client) => client.call("find_tools", { search: "ledger" })),
  "`serve`: a call": inServe((client) => client.call("call_tool", { tool: "big__tool_7" })),
  "`serve`: all tools": inServe((client) => client.listTools(), "--direct"),
  "`serve`: all resources": inServe((client) => client.listResources()),
  "`serve`: all prompts": inServe((client) => client.listPrompts()),
  "Manager: opening the tools": inManager(selectServer("big"), OPEN_TOOLS),
  "Manager: hiding a tool and undoing that": inManager(selectServer("big"), OPEN_TOOLS, [
    ["h", "u"],
    "Undid",
  ]),
  "Manager: opening the skills": inManager(selectServer("docs"), [["Y"], "topic-0"]),
};

/** The peak memory of the largest process of ours or of Pi's. It has a run of its own, which is not timed. */
async function measurePeakMegabytes(box: Box, feature: Feature): Promise<number> {
  const log = box.write("~/peaks", "");
  const reporter = box.write(
    "~/report-peak.cjs",
    `if (${JSON.stringify([CLI, PI])}.includes(process.argv[1]))
      process.on("exit", () => require("node:fs").appendFileSync(${JSON.stringify(log)}, ${READ_PEAK_KILOBYTES} + "\\n"));`,
  );

  await run(box, "session end --all");
  Object.assign(box.env, { NODE_OPTIONS: `--require ${reporter}` });
  await feature(box);
  Object.assign(box.env, { NODE_OPTIONS: "" });
  await run(box, "session end --all");

  const peaks = box.lines(log).map(Number);
  if (peaks.length === 0) throw new Error("No process reported its memory");

  return Math.max(...peaks) / 1024;
}

export async function features(): Promise<void> {
  using small = await createHome(70);
  using large = await createHome(700);

  for (const [name, feature] of Object.entries(FEATURES)) {
    const times = await interleave(3, {
      small: () => feature(small),
      large: () => feature(large),
    });

    report(name, "ms", times.large.ms, { "a tenth of the input": times.small.ms }, 10);
    report(
      "Its peak memory",
      "MB",
      await measurePeakMegabytes(large, feature),
      { "a tenth of the input": await measurePeakMegabytes(small, feature) },
      10,
    );
  }
}
