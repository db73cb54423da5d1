// Preloaded into every Node of these tests. A copy of node.exe under one of these names then plays that program.
const { execFileSync } = require("node:child_process");
const { readFileSync, writeSync } = require("node:fs");
const { basename, join } = require("node:path");

/** Pairs of a parent's id and its child's. Wine's wmic writes UTF-16, with its columns in the order of their names. */
function processes() {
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
  /** Only under Wine, whose own has no /t. Like Microsoft's, it traces a tree only from a root that still runs. */
  "taskkill.exe"() {
    const flags = process.argv.slice(1).map((flag) => basename(flag));
    const all = processes();
    const doomed = new Set(flags.map(Number).filter((id) => all.some(([, pid]) => pid === id)));
    if (flags.includes("t"))
      for (const id of doomed) for (const [parent, pid] of all) if (parent === id) doomed.add(pid);
    for (const id of doomed) {
      try {
        process.kill(id);
      } catch (error) {
        // It may have gone with its parent.
        if (error.code !== "ESRCH") throw error;
      }
    }
  },
};

const play = PROGRAMS[basename(process.execPath).toLowerCase()];
if (play) {
  play();
  process.exit();
}
