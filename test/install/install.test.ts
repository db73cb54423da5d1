import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scriptedModel } from "../support/model.ts";
import { MODEL_FLAGS, runPi } from "../support/pi.ts";
import { CLI, sandbox } from "../support/sandbox.ts";
import { freePort, memory, ROOT } from "../support/servers.ts";
import { NPM_ENV, npm } from "./npm.ts";

// Installing from git fetches the build's packages as `npm ci` does, so this suite is not part of `npm test`.
const STATUS = "9 tools (codemode, global)";
const source = sandbox();
const repository = source.path("owner/repo");

beforeAll(() => {
  const files = execFileSync("git", ["ls-files", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  for (const file of files.split("\n").filter((name) => name && existsSync(ROOT + name)))
    cpSync(ROOT + file, join(repository, file));

  const commit =
    "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test";
  execFileSync("sh", ["-c", commit], { cwd: repository, env: source.env });
});
afterAll(() => source[Symbol.dispose]());

async function expectPiToRun(box, target) {
  using _ = await scriptedModel(box);
  const { code, stderr } = await runPi(box, ["install", target], { env: NPM_ENV });
  expect(code, stderr).toBe(0);
  expect((await runPi(box, [...MODEL_FLAGS, "-p", "/mcp"])).stdout).toContain(STATUS);
}

test("the packed tarball runs with npx and in Pi, with no other package", async () => {
  using box = sandbox({ memory: memory() });
  for (const file of ["package.json", "bin", "dist"])
    cpSync(ROOT + file, box.path(`built/${file}`), { recursive: true });
  box.write("built/scripts/prepare.js", "");
  const tarball = box.path((await npm(box, "pack", "./built", "--silent")).trim());
  box.write("package.json", {});
  await npm(box, "install", tarball);
  expect(Object.keys(box.json("package-lock.json").packages)).toEqual([
    "",
    "node_modules/@mcp-manager/cli",
  ]);
  expect(await npm(box, "exec", "mcp-manager")).toContain(STATUS);
  await expectPiToRun(box, `npm:@mcp-manager/cli@file:${tarball}`);
});

test("a global install from a git URL runs", { timeout: 600_000 }, async () => {
  using box = sandbox({ memory: memory() });
  await npm(
    box,
    "install",
    "--global",
    "--prefix",
    box.path("~/global"),
    `git+file://${repository}`,
  );
  expect((await box.run(box.path("~/global/bin/mcp-manager"), [])).stdout).toContain(STATUS);
});

test("`pi install` of a git URL builds it", { timeout: 600_000 }, async () => {
  using box = sandbox({ memory: memory() });
  const port = await freePort();
  const flags = [
    "--verbose",
    "--export-all",
    "--listen=127.0.0.1",
    `--port=${port}`,
    `--base-path=${source.cwd}`,
  ];
  const daemon = spawn(
    `${execFileSync("git", ["--exec-path"], { encoding: "utf8" }).trim()}/git-daemon`,
    flags,
  );
  await once(daemon.stderr, "data");
  await expectPiToRun(box, `git:git://127.0.0.1:${port}/owner/repo`).finally(() => daemon.kill());
});

test("`pi install` of a checkout runs, or says how to build it", async () => {
  using box = sandbox({ memory: memory() });
  expect((await runPi(box, ["-e", repository, "-p", "/mcp"])).stderr).toContain('Run "npm ci"');
  await expectPiToRun(box, ROOT);
});

test("an old release from npm is pinned, updated and rolled back", {
  timeout: 600_000,
}, async () => {
  const name = "@modelcontextprotocol/server-filesystem";
  using box = sandbox({
    files: { command: "npx", args: ["-y", `${name}@~2025.3.28`, "."], timeout: 300 },
  });
  // The npx cache is the scratch home's, and no install touches the real one.
  const { npm_config_cache, ...env } = NPM_ENV;
  const cli = async (...args) => {
    const { code, stdout, stderr } = await box.run(process.execPath, [CLI, ...args], { env });
    expect(code, stderr).toBe(0);
    return stdout;
  };
  expect(await cli("outdated")).toMatch(/unpinned \(~2025.3.28\), now 2025.3.28 +\S+ is out/);
  expect(await cli("pin", "files")).toContain("Pinned files at 2025.3.28");
  const pinned = box.read();

  const report = await cli("update", "--yes");
  expect(report).toMatch(/^\+ read_text_file/m);
  expect(report).toMatch(/Tokens if all were direct: \S+ → /);
  box.write("note.txt", "Hello");
  expect(await cli("call", "files", "read_text_file", '{"path": "note.txt"}')).toContain("Hello");

  await cli("undo");
  expect(box.read()).toBe(pinned);
  expect(await cli("tools", "files")).not.toContain("read_text_file");
});
