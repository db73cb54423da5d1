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

const IS_POSIX = process.platform !== "win32";
const EOF_GRACE_MS = 300;
const TERM_GRACE_MS = 1500;

/**
 * Ends the process group if we die. `read` returns when our end of the pipe closes, and the kernel
 * closes it even after a SIGKILL.
 */
const WATCHDOG_SCRIPT = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

/**
 * A program and every process that it starts, such as the server behind `npx`. They all end when
 * `stop` is called or when we exit.
 */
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
      detached: IS_POSIX,
      windowsHide: true,
    }) as typeof this.child;

    this.child.on("error", () => {});
    if (!this.child.stdin)
      throw new Failure("Too many files are open", "Turn some servers off, or raise `ulimit -n`.");

    this.child.stdin.on("error", () => {});
    if (this.child.pid === undefined) return;

    if (!IS_POSIX) {
      endTreeAtExit(this.child);
      return;
    }

    this.#watchdog = spawn(
      "/bin/sh",
      ["-c", WATCHDOG_SCRIPT, "mcp-manager-watchdog", String(this.child.pid)],
      {
        cwd: "/",
        detached: true,
        stdio: ["pipe", "ignore", "ignore"],
      },
    ).on("error", () => {});
  }

  /** Closes the program's input. If it keeps running it gets SIGTERM, and then SIGKILL. */
  stop(): Promise<void> {
    this.#stopping ??= this.#stop();
    return this.#stopping;
  }

  async #stop(): Promise<void> {
    const { child } = this;

    const hasChildEnded = (): boolean =>
      child.pid === undefined || child.exitCode !== null || child.signalCode !== null;

    child.stdin.end();
    await waitUntil(hasChildEnded, EOF_GRACE_MS);

    if (IS_POSIX) {
      this.#sendSignal("SIGTERM");
      await waitUntil(() => !this.#sendSignal(0), TERM_GRACE_MS);
      this.#sendSignal("SIGKILL");
    } else if (!hasChildEnded()) {
      await endTree(child);
    }

    this.#watchdog?.kill("SIGKILL");
    await waitUntil(() => hasChildEnded() && this.#watchdog?.signalCode !== null, TERM_GRACE_MS);

    for (const pipe of [child.stdin, child.stdout, child.stderr, this.#watchdog?.stdin])
      pipe?.destroy();
  }

  /** False when no process of the group is left. */
  #sendSignal(signal: NodeJS.Signals | 0): boolean {
    try {
      return this.child.pid !== undefined && process.kill(-this.child.pid, signal);
    } catch {
      return false;
    }
  }
}

/** Only our own children report their exit, so the rest of a group has to be polled. */
async function waitUntil(isDone: () => boolean, limitMs: number): Promise<void> {
  const deadline = Date.now() + limitMs;
  while (!isDone() && Date.now() < deadline) await sleep(5);
}
