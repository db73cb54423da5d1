import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { CLI } from "../test/support/sandbox.ts";
import { overStdio, served, servedOverHttp } from "../test/support/serve.ts";
import { everything } from "../test/support/servers.ts";
import { bareProxy } from "./floors.ts";
import { type Box, referenceServers, warmed } from "./load.ts";
import { interleave, median, processTree, report, type Sample, timed } from "./measure.ts";

type Client = Awaited<ReturnType<typeof served>>;

const megabytesOf = (pid: number): number =>
  processTree(pid).reduce((sum, each) => sum + each.megabytes, 0);
const pidOf = (client: Client): number => Reflect.get(client.transport ?? {}, "pid");
const eachServer = (box: Box): Promise<Client[]> =>
  Promise.all(
    Object.values(box.json().mcpServers).map((entry) =>
      overStdio(box, (entry as { args: string[] }).args),
    ),
  );

/** Installs the rival, and gives it the same servers, kept alive in its daemon. Returns its arguments. */
function mcporterIn(box: Box): string[] {
  const folder = box.path("~/rival");
  execFileSync("npm", [
    "install",
    "--prefix",
    folder,
    "--ignore-scripts",
    "--loglevel=error",
    "mcporter@0.12.3",
  ]);
  const servers = Object.entries(box.json().mcpServers).map(([name, entry]) => [
    name,
    { ...(entry as object), lifecycle: "keep-alive" },
  ]);
  const config = box.write("~/mcporter.json", {
    imports: [],
    mcpServers: Object.fromEntries(servers),
  });
  return [join(folder, "node_modules/mcporter/dist/cli.js"), "--config", config];
}

export async function serveStart(): Promise<void> {
  using box = await warmed(referenceServers(12, false));
  const rival = mcporterIn(box);
  const toList = (args: string[]) => async (): Promise<Sample> => {
    const start = performance.now();
    await using client = await overStdio(box, args);
    await client.listTools();
    return { ms: performance.now() - start, children: processTree(pidOf(client)).length - 1 };
  };
  try {
    const { ours, bare, floor, mcporter } = await interleave(21, {
      ours: toList([CLI, "serve", "--client", "claude-code", "--no-mcp-json"]),
      floor: toList([bareProxy(box)]),
      bare: () => timed(() => box.run(process.execPath, ["-e", "0"])),
      mcporter: toList([...rival, "serve", "--stdio"]),
    });
    report(
      "`serve`: servers running before the first call",
      "",
      ours.children,
      { configured: 12 },
      0,
    );
    report(
      "`serve`: spawn to `tools/list`",
      "ms",
      ours.ms,
      { "`node -e 0`": bare.ms, "a bare proxy": floor.ms },
      5,
    );
    report("The same", "ms", ours.ms, { "`mcporter serve`": mcporter.ms }, 0.333);
  } finally {
    await box.run(process.execPath, [...rival, "daemon", "stop"]);
  }
}

export async function serveCalls(): Promise<void> {
  using box = await warmed(referenceServers(12, false));
  await using through = await served(box);
  await using straight = await overStdio(box, everything().args);
  await using least = await overStdio(box, [bareProxy(box), ...everything().args]);
  const echoing = (call: () => Promise<string>) => async (): Promise<Sample> => {
    const times = [];
    for (let n = 0; n < 300; n++)
      times.push((await timed(async () => (await call()).includes("Echo") || Promise.reject())).ms);
    return { micros: median(times) * 1000 };
  };
  const args = { message: "m" };
  const { ours, direct, floor } = await interleave(15, {
    floor: echoing(() => least.text("echo", args)),
    ours: echoing(() => through.text("call_tool", { tool: "everything1__echo", args })),
    direct: echoing(() => straight.text("echo", args)),
  });
  report(
    "`serve`: an echo call through the gateway",
    "µs",
    ours.micros,
    { direct: direct.micros, "a bare proxy": floor.micros },
    3,
  );
}

export async function serveSize(): Promise<void> {
  using box = await warmed(referenceServers(12, false));
  const tokensOf = async (client: Client): Promise<number> =>
    countTokens(
      JSON.stringify((await client.listTools()).tools) + (client.getInstructions() ?? ""),
    );
  const own = await eachServer(box);
  const theirs = (await Promise.all(own.map(tokensOf))).reduce((sum, tokens) => sum + tokens);
  const twelve = own.reduce((sum, client) => sum + megabytesOf(pidOf(client)), 0);
  await Promise.all(own.map((client) => client.close()));

  await using serving = await servedOverHttp(box);
  const clients: Client[] = await Promise.all(Array.from({ length: 5 }, () => serving.client()));
  report(
    "`serve`: tokens of its tools and instructions",
    "tokens",
    await tokensOf(clients[0] as Client),
    { "the servers' own": theirs },
    0.03,
  );
  for (const client of clients)
    for (const tool of [
      "everything1__get-tiny-image",
      "files1__list_allowed_directories",
      "memory1__read_graph",
    ])
      if ((await client.call("call_tool", { tool })).isError) throw new Error(`${tool} failed`);
  const against = { "five times twelve servers": 5 * twelve };
  report(
    "`serve --http`: memory, with five clients and three servers in use",
    "MB",
    megabytesOf(serving.pid ?? 0),
    against,
    0.1,
  );
  await Promise.all(clients.map((client) => client.close()));
}
