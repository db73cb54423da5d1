import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { ROOT, TEST_CACHE } from "./servers.ts";

export const CLI = join(ROOT, "dist/cli.js");

/** Node and Pi would compile everything anew in each sandbox, which takes a third of a short run. */
function shareCompiledCode(env) {
  mkdirSync(join(TEST_CACHE, "jiti"), { recursive: true });
  symlinkSync(join(TEST_CACHE, "jiti"), join(env.TMPDIR, "jiti"));
  env.NODE_COMPILE_CACHE = TEST_CACHE;
}

/** A session outlives its commands, and saves files as it ends. It must end before its home is deleted. */
function endSessions(box) {
  if (!box.exists("~/.pi/agent/mcp-manager/sessions")) return;

  execFileSync(process.execPath, [CLI, "session", "end", "--all"], {
    cwd: box.root,
    env: box.env,
    stdio: "pipe",
  });
}

/** A scratch home and project. Relative paths are the project's, and `~/` is the home. */
export function sandbox(servers = undefined, top = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "mcp-manager-")));
  const [home, cwd, tmp] = ["home", "project", "tmp"].map((name) => join(root, name));
  for (const folder of [home, cwd, tmp]) mkdirSync(folder);
  const path = (name) => resolve(cwd, name.replace(/^~/, home));

  const box = {
    root,
    home,
    cwd,
    path,
    userFile: path("~/.pi/agent/mcp.json"),
    env: {
      HOME: home,
      TMPDIR: tmp,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      TERM: "xterm-256color",
      LANG: "C.UTF-8",
      PI_OFFLINE: "1",
      PI_TELEMETRY: "0",
      BROWSER: join(root, "browser"),
    },
    write(name, content, options = undefined) {
      mkdirSync(dirname(path(name)), { recursive: true });
      const isRaw = typeof content === "string" || Buffer.isBuffer(content);
      writeFileSync(path(name), isRaw ? content : `${JSON.stringify(content, null, 2)}\n`, options);
      return path(name);
    },
    exists: (name) => existsSync(path(name)),
    read: (name = box.userFile) => readFileSync(path(name), "utf8"),
    json: (name = box.userFile) => JSON.parse(box.read(name)),
    lines: (name) => (box.exists(name) ? box.read(name).split("\n").filter(Boolean) : []),
    servers: (mcpServers, more = {}) => box.write(box.userFile, { ...more, mcpServers }),
    trust: (decision = true) => box.write("~/.pi/agent/trust.json", { [cwd]: decision }),
    /** The addresses that the browser was asked to open. */
    opened: () => box.lines("~/opened"),
    /** The process ids that fixture servers started with, oldest first. */
    starts: (name = "fixture") => box.lines(`~/${name}.starts`).map(Number),
    /** The text of every file under a folder. */
    readAllFiles: (name) =>
      readdirSync(path(name), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        // Other tests add to this cache meanwhile, since all sandboxes share it.
        .filter((entry) => !entry.parentPath.startsWith(join(tmp, "jiti")))
        .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
        .join("\n"),
    start: (command, args, env = {}, folder = cwd) =>
      spawn(command, args, { cwd: folder, env: { ...box.env, ...env } }),
    async run(command, args, { input = "", env = {}, cwd: folder = cwd } = {}) {
      const child = box.start(command, args, env, folder);
      child.stdin.on("error", () => {}).end(input);
      const [stdout, stderr, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, "close"),
      ]);
      return { stdout, stderr, code };
    },
    cli: (...args) => box.run(process.execPath, [CLI, ...args]),
    [Symbol.dispose]() {
      endSessions(box);
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };

  box.write(box.env.BROWSER, `#!/bin/sh\necho "$1" >> "${home}/opened"\n`, { mode: 0o755 });
  if (process.env.VITEST && process.platform !== "win32") shareCompiledCode(box.env);
  if (servers) box.servers(servers, top);
  return box;
}

/** A zombie process counts as ended, because a container may have no init process to collect it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
