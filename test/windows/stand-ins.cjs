// Preloaded into every Node process of these tests. A copy of node.exe that has one of the names
// below then imitates that program.
const { execFileSync } = require("node:child_process");
const { readFileSync, writeSync } = require("node:fs");
const { basename, join } = require("node:path");

/**
 * Pairs of a parent's id and its child's. Wine's wmic writes UTF-16, with its columns in the order
 * of their names.
 */
function listProcesses() {
  const wmic = join(process.env.SystemRoot, "System32/wbem/wmic.exe");
  const table = execFileSync(wmic, ["process", "get", "ParentProcessId,ProcessId"]);
  const rows = table.toString("utf16le").matchAll(/(\d+) +(\d+)/g);
  return [...rows].map((row) => row.slice(1).map(Number));
}

const PROGRAMS = {
  "git.exe"() {
    if (process.argv.at(-1) === "GIT_SHELL_PATH") writeSync(1, `${process.env.TEST_GIT_SHELL}\n`);
  },
  "bash.exe": () => writeSync(1, `${process.execPath} read ${readFileSync(0, "utf8")}`),
  /**
   * Used only under Wine, whose taskkill has no /t. Like Microsoft's, it finds descendants only of
   * a root that is still running.
   */
  "taskkill.exe"() {
    const flags = process.argv.slice(1).map((flag) => basename(flag));
    const all = listProcesses();
    const toKill = new Set(flags.map(Number).filter((id) => all.some(([, pid]) => pid === id)));
    if (flags.includes("t"))
      for (const id of toKill) for (const [parent, pid] of all) if (parent === id) toKill.add(pid);
    for (const id of toKill) {
      try {
        process.kill(id);
      } catch (error) {
        // It may have gone with its parent.
        if (error.code !== "ESRCH") throw error;
      }
    }
  },
};

const imitate = PROGRAMS[basename(process.execPath).toLowerCase()];
if (imitate) {
  imitate();
  process.exit();
}
