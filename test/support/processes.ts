import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

function readCommandLine(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
  } catch {
    // The process ended after it was listed.
    return "";
  }
}

/** The command line of every process. A small Linux system has no `ps`, so there it reads /proc. */
export function commandLines() {
  if (process.platform !== "linux")
    return execFileSync("ps", ["-eww", "-o", "args"], { encoding: "utf8" }).split("\n");

  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));

  return pids.map(readCommandLine);
}
