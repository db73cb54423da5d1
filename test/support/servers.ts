import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export const REFERENCE = join(ROOT, "node_modules/@modelcontextprotocol");
export const TEST_CACHE = join(ROOT, "node_modules/.cache/tests");

/** Tests use the bundled copies that prepare.ts makes. Benchmarks use the servers as they are published. */
const findServerFolder = (name) =>
  process.env.TEST_BUNDLED && name !== "basic-vanillajs" ? TEST_CACHE : REFERENCE;

const reference = (name, ...args) => ({
  command: process.execPath,
  args: [join(findServerFolder(name), `server-${name}`, "dist/index.js"), ...args],
});

export const everything = (more = {}) => ({ ...reference("everything"), ...more });
export const filesystem = (more = {}) => ({ ...reference("filesystem", "."), ...more });
export const memory = (more = {}) => ({
  ...reference("memory"),
  env: { MEMORY_FILE_PATH: "${HOME}/memory.jsonl" },
  ...more,
});
export const basicApp = (more = {}) => ({ ...reference("basic-vanillajs", "--stdio"), ...more });

/** Our own server, which misbehaves as `options` ask. See test/fixtures/behaviour.js. */
export const fixture = (options = {}, more = {}) => ({
  command: process.execPath,
  args: [join(ROOT, "test/fixtures/stdio-server.js"), JSON.stringify(options)],
  ...more,
});

/** A program that prints a Node stack trace and exits. */
export const broken = (more = {}) => ({
  command: process.execPath,
  args: [join(ROOT, "test/fixtures/broken-server.js")],
  ...more,
});

export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await new Promise((done) => server.close(done));
  return port;
}

/** The reference server over `streamableHttp` or `sse`. */
export async function everythingOverHttp(transport = "streamableHttp", port = undefined) {
  port ??= await freePort();
  const { command, args } = reference("everything", transport);
  const child = spawn(command, args, {
    env: { PORT: String(port) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  await new Promise((ready) =>
    child.stderr.on("data", (text) => String(text).includes(String(port)) && ready()),
  );
  const exited = once(child, "exit");
  return {
    port,
    url: `http://127.0.0.1:${port}/${transport === "sse" ? "sse" : "mcp"}`,
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

export const stateless = (more = {}) => ({
  command: process.execPath,
  args: [join(ROOT, "test/fixtures/stateless.js"), "stdio"],
  ...more,
});
