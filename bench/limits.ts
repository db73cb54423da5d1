// Tries each stated limit just under and just over, with a small heap and a time cap. Name parts of limits to run only those.

import { LIMITS, MB } from "../src/shared/limits.ts";
import { createSkill, publishSkills, skillServer } from "../test/support/extensions.ts";
import { httpFixture, reply } from "../test/support/http-server.ts";
import { call, scriptedModel } from "../test/support/model.ts";
import { ask } from "../test/support/pi.ts";
import { entry, mcpRegistry } from "../test/support/registry.ts";
import { CLI, sandbox } from "../test/support/sandbox.ts";
import { connectToServe } from "../test/support/serve.ts";
import { fixture } from "../test/support/servers.ts";
import { type Box, createClaudeState } from "./load.ts";

const TIME_LIMIT_MS = 30_000;
/** Room for what surrounds the text that is measured. */
const MARGIN = 1024;

/** Sets a sandbox up for one side of a limit, and returns the host's output. */
type Attempt = (box: Box, isOver: boolean) => Promise<string>;
type Row = [limit: string, hosts: Record<string, Attempt>, under: RegExp, over: RegExp];

async function shell(box: Box, args: string[], input: string = ""): Promise<string> {
  const { stdout, stderr } = await box.run(process.execPath, [CLI, ...args], { input });

  return stderr + stdout.slice(0, MB);
}

async function runInPi(box: Box, ...steps: unknown[]): Promise<string> {
  using model = await scriptedModel(box, [...steps]);
  const { stdout, stderr } = await ask(box, steps.length > 0 ? "Go" : "/mcp");

  return stderr + stdout + (steps.length > 0 ? model.results().join() : "");
}

async function callThroughServe(box: Box, tool: string, args: object): Promise<string> {
  await using client = await connectToServe(box);

  return await client.text("call_tool", { tool, args }).catch(String);
}

type Setup = (box: Box, isOver: boolean) => unknown;
const withSetup =
  (setup: Setup, run: Attempt): Attempt =>
  async (box, isOver) => {
    setup(box, isOver);
    return run(box, isOver);
  };
const listInEachHost = (setup: Setup): Row[1] => ({
  shell: withSetup(setup, (box) => shell(box, ["list"])),
  Pi: withSetup(setup, (box) => runInPi(box)),
});
const pickSize = (limit: number, isOver: boolean, margin: number = 0): number =>
  isOver ? limit + 1 : limit - margin;
const nestArrays = (depth: number): unknown => JSON.parse("[".repeat(depth) + "]".repeat(depth));

/** Many small values, which cost far more to parse than one long one. */
function createDenseConfig(bytes: number): string {
  const head = `{"mcpServers":${JSON.stringify({ s: fixture() })},"notes":[`;

  return `${head}${'"a-note",'.repeat((bytes - head.length - 3) / 9)}0]}`.padEnd(bytes);
}
const config: Setup = (box, isOver) =>
  box.write(box.userFile, createDenseConfig(pickSize(LIMITS.configBytes, isOver, MARGIN)));

const manyRules: Setup = (box, isOver) => {
  const argumentRules = Array.from({ length: pickSize(LIMITS.argumentRules, isOver) }, (_, at) => ({
    tool: "*",
    when: { id: { glob: `secret-${at}/**` } },
    access: "refuse",
  }));

  box.servers({ s: fixture({ count: 5000 }, { argumentRules, lifecycle: "eager" }) });
};

function callInEachHost(server: () => object): Row[1] {
  const setup: Setup = (box) => box.servers({ s: server() });
  const args = (isOver: boolean): object => ({
    bytes: pickSize(LIMITS.messageBytes, isOver, MARGIN),
  });

  return {
    shell: withSetup(setup, (box, isOver) =>
      shell(box, ["call", "s", "big", JSON.stringify(args(isOver))]),
    ),
    Pi: withSetup(setup, (box, isOver) =>
      runInPi(box, call("mcp", { tool: "s_big", args: args(isOver) })),
    ),
    serve: withSetup(setup, (box, isOver) => callThroughServe(box, "s__big", args(isOver))),
  };
}
const listWithCommandValue = (command: (isOver: boolean) => string): Row[1] =>
  listInEachHost((box, isOver) =>
    box.servers({ s: fixture({}, { env: { VALUE: `!${command(isOver)}` } }) }),
  );

using http = await httpFixture();
using sse = await httpFixture({ legacy: true });
using registry = await mcpRegistry();
const UP = /s: connected/;
const ROWS: Row[] = [
  [
    "A config file",
    {
      ...listInEachHost(config),
      "an edit": withSetup(
        config,
        async (box) =>
          (await shell(box, ["ask", "s"])) +
          (await shell(box, ["undo"])) +
          (await shell(box, ["list"])),
      ),
    },
    UP,
    /larger than 10 MB/,
  ],
  [
    "A pasted snippet",
    {
      shell: (box, isOver) =>
        shell(box, ["add", "-"], createDenseConfig(pickSize(LIMITS.configBytes, isOver))),
    },
    /Added s/,
    /larger than 10 MB/,
  ],
  [
    "One value",
    listInEachHost((box, isOver) =>
      box.servers({
        s: fixture(
          {},
          { description: "a1".repeat(MB).slice(0, pickSize(LIMITS.valueLength, isOver)) },
        ),
      }),
    ),
    UP,
    /longer than 1 MB/,
  ],
  [
    "Another client's file",
    {
      shell: withSetup(
        (box, isOver) =>
          box.write(
            "~/.claude.json",
            createClaudeState(LIMITS.importBytes + (isOver ? MARGIN : -MARGIN)),
          ),
        (box) => shell(box, ["import", "--yes"]),
      ),
    },
    /Imported notes/,
    /larger than 100 MB/,
  ],
  [
    "Nesting in a file",
    listInEachHost((box, isOver) =>
      box.servers({ s: fixture() }, { deep: nestArrays(pickSize(LIMITS.nesting, isOver) - 1) }),
    ),
    UP,
    /nested more than 100/,
  ],
  [
    "Nesting in a tool",
    listInEachHost((box, isOver) =>
      box.servers({
        s: fixture({
          only: true,
          tools: [
            {
              name: "deep",
              inputSchema: { examples: nestArrays(pickSize(LIMITS.nesting, isOver) - 2) },
            },
          ],
        }),
      }),
    ),
    /1 tool/,
    /0 tools[\s\S]*nested more than 100/,
  ],
  ["A message over stdio", callInEachHost(fixture), /x{100}/, /larger than 64 MB/],
  ["A message over HTTP", callInEachHost(() => ({ url: http.url })), /x{100}/, /larger than 64 MB/],
  [
    "A message over legacy SSE",
    callInEachHost(() => ({ type: "sse", url: sse.url })),
    /x{100}/,
    /larger than 64 MB/,
  ],
  [
    "A client's request",
    {
      serve: withSetup(
        (box) => box.servers({ s: fixture() }),
        (box, isOver) =>
          callThroughServe(box, "s__pid", {
            text: "x".repeat(pickSize(LIMITS.messageBytes, isOver, MARGIN)),
          }),
      ),
    },
    /^\d+$/,
    /larger than 64 MB/,
  ],
  [
    "A server's tools",
    listInEachHost((box, isOver) =>
      box.servers({ s: fixture({ only: true, count: pickSize(LIMITS.tools, isOver) }) }),
    ),
    /^(?![\s\S]*are kept)[\s\S]*20,?000 tools/,
    /Only the first 20000/,
  ],
  [
    "Pages of tools",
    listInEachHost((box, isOver) =>
      box.servers({
        s: fixture({ only: true, pageSize: 1, count: pickSize(LIMITS.pages, isOver) }),
      }),
    ),
    /1,?000 tools/,
    /1,?000 tools[\s\S]*pages/,
  ],
  [
    "A command's time",
    listWithCommandValue((isOver) => `sleep ${isOver ? 11 : 9}; echo value`),
    UP,
    /did not finish in 10 s/,
  ],
  [
    "A command's output",
    listWithCommandValue((isOver) => `printf %${pickSize(MB, isOver)}s value`),
    UP,
    /printed more than 1 MB/,
  ],
  [
    "A stored key",
    {
      shell: withSetup(
        (box) => box.servers({ s: fixture({}, { env: { KEY: "${KEY}" } }) }),
        async (box, isOver) =>
          (await shell(
            box,
            ["secret", "set", "s", "KEY"],
            "k".repeat(pickSize(LIMITS.keyBytes, isOver)),
          )) + (await shell(box, ["list"])),
      ),
    },
    UP,
    /longer than 64 KB/,
  ],
  [
    "A registry's answer",
    {
      shell(box, isOver) {
        const page = JSON.stringify({ servers: [entry("com.acme/notes")] });
        registry.intercept = (response: unknown) =>
          reply(response, 200, page.padEnd(pickSize(LIMITS.registryBytes, isOver)));
        box.servers({}, { settings: { registry: registry.url } });
        return shell(box, ["search", "notes"]);
      },
    },
    /com.acme\/notes/,
    /more than 10 MB/,
  ],
  [
    "A server's argument rules",
    {
      ...listInEachHost(manyRules),
      "an edit": withSetup(
        manyRules,
        async (box) =>
          (await shell(box, ["expose", "s", "hidden", "tool_1*"])) + (await shell(box, ["list"])),
      ),
    },
    /5,?0\d\d tools/,
    /1,?000/,
  ],
  [
    "A skill's files",
    {
      shell(box, isOver) {
        const files = Array.from({ length: pickSize(LIMITS.skillFiles, isOver) - 1 }, (_, at) => [
          `${at}.md`,
          "x".repeat(32_000),
        ]);

        box.servers({ docs: skillServer() });
        publishSkills(box, { style: createSkill("style", "Text", Object.fromEntries(files)) });

        return shell(box, ["skill", "list"]);
      },
    },
    /docs\/style/,
    /more than 512 files/,
  ],
];

const chosen = process.argv.slice(2);
console.log("| Limit | Host | Just under | Just over |\n|---|---|---|---|");
for (const [limit, hosts, ...expected] of ROWS) {
  if (chosen.length > 0 && !chosen.some((part) => limit.includes(part))) continue;
  for (const [host, attempt] of Object.entries(hosts)) {
    const cells = [];
    for (const [side, pattern] of expected.entries()) {
      using box = sandbox();
      Object.assign(box.env, { NODE_OPTIONS: "--max-old-space-size=512" });

      const start = performance.now();
      const output = await attempt(box, side === 1);
      const ms = performance.now() - start;

      const isRight = pattern.test(output) && ms < TIME_LIMIT_MS;
      const excerpt = JSON.stringify(output.slice(0, 200) + output.slice(200).slice(-200));
      const seconds = `${(ms / 1000).toFixed(1)} s`;

      cells.push(isRight ? seconds : `${seconds} FAILED: ${excerpt}`);
      if (!isRight) process.exitCode = 1;
    }
    console.log(`| ${limit} | ${host} | ${cells.join(" | ")} |`);
  }
}
