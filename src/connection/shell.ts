import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Places } from "../files/places.ts";
import { MB } from "../model/limits.ts";
import { Failure } from "../model/problem.ts";
import { ProcessGroup } from "./process-group.ts";

const COMMAND_MS = 10_000;

function shellOf({ env }: Places): [string, ...string[]] {
  if (process.platform === "win32") {
    const gitBash = join(env.ProgramFiles ?? "", "Git", "bin", "bash.exe");
    return existsSync(gitBash) ? [gitBash, "-c"] : ["cmd.exe", "/d", "/s", "/c"];
  }
  const folders = [
    "/bin",
    ...(env.PATH ?? "").split(delimiter).filter((folder) => folder.startsWith("/")),
  ];
  return [folders.map((folder) => join(folder, "bash")).find(existsSync) ?? "/bin/sh", "-c"];
}

/** Runs a `!command` value and returns its trimmed output. Its stderr could hold the secret, so it is discarded. */
export async function runValueCommand(
  command: string,
  field: string,
  places: Places,
  stop: AbortSignal,
): Promise<string> {
  const [shell, ...flags] = shellOf(places);
  const group = new ProcessGroup(shell, [...flags, command], places);
  const fail = (what: string): Failure =>
    new Failure(
      `The command in "${field}" ${what}`,
      "Run it in a shell to see why, then reconnect.",
    );
  let output = "";
  group.child.stdin.end();
  group.child.stderr.resume();
  group.child.stdout.setEncoding("utf8").on("data", (text: string) => {
    if (output.length <= MB) output += text;
  });
  try {
    const signal = AbortSignal.any([stop, AbortSignal.timeout(COMMAND_MS)]);
    const [[code]] = await Promise.all([
      once(group.child, "exit", { signal }),
      once(group.child.stdout, "end", { signal }),
    ]).catch(() => {
      throw fail(`did not finish in ${COMMAND_MS / 1000} s`);
    });
    if (code !== 0) throw fail(`exited with code ${code}`);
    if (output.length > MB) throw fail("printed more than 1 MB");
    if (output.trim() === "") throw fail("printed nothing");
    return output.trim();
  } finally {
    await group.stop();
  }
}
