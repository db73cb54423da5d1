import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { CLI } from "../test/support/sandbox.ts";
import { connectStdioClient, connectToServe, startServeOverHttp } from "../test/support/serve.ts";
import { everything } from "../test/support/servers.ts";
import { buildBareProxy, writePipeProxy } from "./floors.ts";
import { type Box, createCachedHome, listReferenceServers } from "./load.ts";
import {
  interleave,
  listProcessTree,
  measureTime,
  median,
  report,
  type Sample,
} from "./measure.ts";

type Client = Awaited<ReturnType<typeof connectToServe>>;

const measureMegabytes = (pid: number): number =>
  listProcessTree(pid).reduce((sum, row) => sum + row.megabytes, 0);
const getServerPid = (client: Client): number => Reflect.get(client.transport ?? {}, "pid");
const connectToEachServer = (box: Box): Promise<Client[]> =>
  Promise.all(
    Object.values(box.json().mcpServers).map((entry) =>
      connectStdioClient(box, (entry as { args: string[] }).args),
    ),
  );

/** Installs mcporter, and gives it the same servers, kept alive in its daemon. Returns its arguments. */
function installMcporter(box: Box): string[] {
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
  using box = await createCachedHome(listReferenceServers(12, false));
  const rival = installMcporter(box);
  const measureListing = (args: string[]) => async (): Promise<Sample> => {
    const start = performance.now();
    await using client = await connectStdioClient(box, args);
    await client.listTools();
    return {
      ms: performance.now() - start,
      children: listProcessTree(getServerPid(client)).length - 1,
    };
  };
  try {
    const { ours, bare, floor, mcporter } = await interleave(21, {
      ours: measureListing([CLI, "serve", "--client", "claude-code", "--no-mcp-json"]),
      floor: measureListing([buildBareProxy(box)]),
      bare: () => measureTime(() => box.run(process.execPath, ["-e", "0"])),
      mcporter: measureListing([...rival, "serve", "--stdio"]),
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
  using box = await createCachedHome(listReferenceServers(12, false));
  await using through = await connectToServe(box);
  await using straight = await connectStdioClient(box, everything().args);
  await using least = await connectStdioClient(box, [buildBareProxy(box), ...everything().args]);
  await using piped = await connectStdioClient(box, [writePipeProxy(box), ...everything().args]);
  const measureEcho = (call: () => Promise<string>) => async (): Promise<Sample> => {
    const times = [];
    const echo = async (): Promise<void> => {
      if (!(await call()).includes("Echo")) throw new Error("The echo call failed");
    };

    for (let n = 0; n < 300; n++) times.push((await measureTime(echo)).ms);

    return { micros: median(times) * 1000 };
  };
  const args = { message: "m" };

  const { ours, direct, floor, pipe } = await interleave(15, {
    pipe: measureEcho(() => piped.text("echo", args)),
    floor: measureEcho(() => least.text("echo", args)),
    ours: measureEcho(() => through.text("call_tool", { tool: "everything1__echo", args })),
    direct: measureEcho(() => straight.text("echo", args)),
  });

  report(
    "`serve`: an echo call through the gateway",
    "µs",
    ours.micros,
    { direct: direct.micros, "a bare proxy": floor.micros, "a pipe": pipe.micros },
    2.3,
  );
}

export async function serveSize(): Promise<void> {
  using box = await createCachedHome(listReferenceServers(12, false));
  const countClientTokens = async (client: Client): Promise<number> =>
    countTokens(
      JSON.stringify((await client.listTools()).tools) + (client.getInstructions() ?? ""),
    );
  const directClients = await connectToEachServer(box);
  const directTokens = (await Promise.all(directClients.map(countClientTokens))).reduce(
    (sum, tokens) => sum + tokens,
  );
  const directMegabytes = directClients.reduce(
    (sum, client) => sum + measureMegabytes(getServerPid(client)),
    0,
  );
  await Promise.all(directClients.map((client) => client.close()));

  await using serving = await startServeOverHttp(box);
  const clients: Client[] = await Promise.all(Array.from({ length: 5 }, () => serving.client()));

  report(
    "`serve`: tokens of its tools and instructions",
    "tokens",
    await countClientTokens(clients[0] as Client),
    { "the servers' own": directTokens },
    0.03,
  );
  for (const client of clients)
    for (const tool of [
      "everything1__get-tiny-image",
      "files1__list_allowed_directories",
      "memory1__read_graph",
    ])
      if ((await client.call("call_tool", { tool })).isError) throw new Error(`${tool} failed`);
  const against = { "five times twelve servers": 5 * directMegabytes };

  report(
    "`serve --http`: memory, with five clients and three servers in use",
    "MB",
    measureMegabytes(serving.pid ?? 0),
    against,
    0.1,
  );
  await Promise.all(clients.map((client) => client.close()));
}
