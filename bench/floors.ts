// The least that a program on the official SDKs could cost: one tool, passed to one server, and nothing else.
import { join } from "node:path";
import { buildSync } from "esbuild";
import { ROOT } from "../test/support/servers.ts";
import type { Box } from "./load.ts";

const SOURCE = `
  import { Server } from "@modelcontextprotocol/server";
  import { serveStdio } from "@modelcontextprotocol/server/stdio";
  let connecting;
  async function connect() {
    const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
    const client = new Client({ name: "floor", version: "1" });
    await client.connect(new StdioClientTransport({ command: process.execPath, args: process.argv.slice(2) }));
    process.stdin.once("end", () => client.close());
    return client;
  }
  serveStdio(() => {
    const server = new Server({ name: "floor", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "echo", inputSchema: { type: "object" } }] }));
    server.setRequestHandler("tools/call", async ({ params }) => (await (connecting ??= connect())).callTool(params));
    return server;
  });`;

/** Returns its script, which is bundled and has a compile cache, as ours has. */
export function buildBareProxy(box: Box): string {
  buildSync({
    stdin: { contents: SOURCE, resolveDir: ROOT },
    outdir: box.path("~/floor"),
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    platform: "node",
    banner: {
      js: 'import{createRequire as __r}from"node:module";const require=__r(import.meta.url);',
    },
  });
  const start =
    'import module from "node:module"; module.enableCompileCache(); await import("./stdin.mjs");';

  return box.write("~/floor/start.mjs", start);
}

/** Returns the flags that load it in Pi. It has the hooks that we need for a call, and they do nothing. */
export function writeBareExtension(
  box: Box,
  { command, args }: { command: string; args: string[] },
): string[] {
  const source = `
    import { createRequire } from "node:module";
    const load = createRequire(${JSON.stringify(join(ROOT, "package.json"))});
    const { Client } = load("@modelcontextprotocol/sdk/client/index.js");
    const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");

    export default async (pi) => {
      const client = new Client({ name: "floor", version: "1" });
      await client.connect(new StdioClientTransport(${JSON.stringify({ command, args, stderr: "ignore" })}));
      const { description, inputSchema } = (await client.listTools()).tools.find(({ name }) => name === "echo");

      pi.registerTool({
        name: "mcp__s__echo", description, parameters: inputSchema, outputSchema: { type: "object" },
        async execute(_id, args) {
          const result = await client.callTool({ name: "echo", arguments: args }, undefined, { onprogress() {} });
          return { content: result.content, structuredContent: result };
        },
      });
      pi.registerCommand("mcp", { handler() {} });
      pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "codemode"]));
      pi.on("session_shutdown", () => client.close());
      for (const hook of ["tool_execution_start", "tool_call", "tool_result", "tool_execution_end"]) pi.on(hook, () => {});
    };`;

  return ["-e", box.write("~/bare-extension.ts", source)];
}

const PIPE_SOURCE = `
  import { spawn } from "node:child_process";
  const server = spawn(process.execPath, process.argv.slice(2), { stdio: ["pipe", "pipe", "ignore"] });
  process.stdin.pipe(server.stdin);
  server.stdout.pipe(process.stdout);`;

/** Returns the script of a proxy that only copies bytes, which is what one more process costs. */
export const writePipeProxy = (box: Box): string => box.write("~/pipe.mjs", PIPE_SOURCE);
