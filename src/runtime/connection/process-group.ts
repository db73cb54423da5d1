import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  type SpawnOptions,
  spawn,
} from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../shared/problem.ts";
import { spawnProgram } from "./spawn.ts";
import { endTree, endTreeAtExit } from "./windows-tree.ts";

const POSIX = process.platform !== "win32";
const EOF_GRACE_MS = 300;
const TERM_GRACE_MS = 1500;

/** `read` returns when our end of the pipe closes, which the kernel does even if we are killed outright. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

/** A program and everything it starts, such as the server behind `npx`. None of it outlives `stop`, or us. */
export class ProcessGroup {
  readonly child: ChildProcessWithoutNullStreams;
  readonly #watchdog: ChildProcess | undefined;
  #stopping: Promise<void> | undefined;

  constructor(
    command: string,
    args: string[],
    options: Pick<SpawnOptions, "cwd" | "env" | "windowsVerbatimArguments">,
  ) {
    this.child = spawnProgram(command, args, {
      ...options,
      detached: POSIX,
      windowsHide: true,
    }) as typeof this.child;
    this.child.on("error", () => {});
    if (!this.child.stdin)
      throw new Failure("Too many files are open", "Turn some servers off, or raise `ulimit -n`.");
    this.child.stdin.on("error", () => {});
    if (this.child.pid === undefined) return;
    if (!POSIX) {
      endTreeAtExit(this.child);
      return;
    }
    this.#watchdog = spawn(
      "/bin/sh",
      ["-c", WATCHDOG, "mcp-manager-watchdog", String(this.child.pid)],
      {
        cwd: "/",
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      },
    ).on("error", () => {});
  }

  /** Closes its input, then sends TERM, then KILL, each only if the step before didn't end it. */
  stop(): Promise<void> {
    this.#stopping ??= this.#stop();
    return this.#stopping;
  }

  async #stop(): Promise<void> {
    const { child } = this;
    const leaderEnded = (): boolean =>
      child.pid === undefined || child.exitCode !== null || child.signalCode !== null;
    child.stdin.end();
    await until(leaderEnded, EOF_GRACE_MS);
    if (POSIX) {
      this.#signal("SIGTERM");
      await until(() => !this.#signal(0), TERM_GRACE_MS);
      this.#signal("SIGKILL");
    } else if (!leaderEnded()) {
      await endTree(child);
    }
    this.#watchdog?.kill("SIGKILL");
    await until(() => leaderEnded() && this.#watchdog?.signalCode !== null, TERM_GRACE_MS);
    for (const pipe of [child.stdin, child.stdout, child.stderr, this.#watchdog?.stdin])
      pipe?.destroy();
  }

  /** False when no process of the group is left. */
  #signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.child.pid !== undefined && process.kill(-this.child.pid, signal);
    } catch {
      return false;
    }
  }
}

/** Only our own children report their exit, so the rest of a group has to be polled. */
async function until(done: () => boolean, limitMs: number): Promise<void> {
  const deadline = Date.now() + limitMs;
  while (!done() && Date.now() < deadline) await sleep(5);
}
