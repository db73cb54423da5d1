// Builds dist/ on every install from source: `npm ci`, a git URL, or `pi install`.
import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = realpathSync(fileURLToPath(new URL("..", import.meta.url)));
const { env } = process;
const runNode = (...args) =>
  execFileSync(process.execPath, args, { cwd: root, stdio: ["ignore", 2, 2] });

// Pi installs without devDependencies. They are installed for the build, and removed afterwards.
const lacksBuildTools = !existsSync(join(root, "node_modules", "esbuild"));
if (lacksBuildTools)
  runNode(
    env.npm_execpath,
    "ci",
    "--include=dev",
    "--ignore-scripts",
    "--global=false",
    "--prefix",
    root,
  );

runNode("scripts/build.js");

if (lacksBuildTools) rmSync(join(root, "node_modules"), { recursive: true, force: true });

// During `npm install -g git+…`, npm's inner install links the global folder to its temporary clone, and the real
// install then unpacks through that link into a folder that is about to be deleted. Replacing the link with an empty folder prevents that.
if (env.npm_config_global === "true" && env._PACOTE_NO_PREPARE_ && env.npm_config_global_prefix) {
  const link = join(
    env.npm_config_global_prefix,
    process.platform === "win32" ? "" : "lib",
    "node_modules",
    env.npm_package_name,
  );

  if (lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() && realpathSync(link) === root) {
    rmSync(link);
    mkdirSync(link);
  }
}
