// Runs the user's own npm, pnpm, bun or uv, with the settings that the server's launcher would have.

import { once } from "node:events";
import { existsSync } from "node:fs";
import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { filterInheritedEnv } from "../../../config/inherited-env.ts";
import {
  type ResolveContext,
  resolveTarget,
  WINDOWS_PATH_ONLY_ENV,
} from "../../../config/resolve.ts";
import type { StdioTarget } from "../../../config/server.ts";
import { listVariableNames } from "../../../config/values.ts";
import { ProcessGroup } from "../../../runtime/connection/process-group.ts";
import { Secrets } from "../../../runtime/connection/secrets.ts";
import { withVariables } from "../../../runtime/connection/spawn.ts";
import type { Environment } from "../../../shared/files/places.ts";
import type { LaunchedPackage } from "../../../shared/launched-package.ts";
import { getProgramName } from "../../../shared/launchers.ts";
import { errorCode, Failure } from "../../../shared/problem.ts";
import { firstLine, shorten, toPrintable } from "../../../shared/text.ts";

const TIMEOUT_MS = 60_000;
const LONGEST_MESSAGE = 300;

/** The entry's other variables are the server's own, and may be keys. */
const AFFECTS_TOOL = /^(?:(?:npm|pnpm|node|bun|uv|xdg|ssl)_\w+|\w+_proxy|path|home|tmpdir)$/i;

const TOOLS = { npx: "npm", pnpm: "pnpm", bunx: "bun", uvx: "uv" };
const LAUNCHER_NAME = /(?:pnpx|npx|bunx|uvx)(?=(?:\.\w+)?$)/;

export interface ToolOutput {
  hasSucceeded: boolean;
  stdout: string;
  stderr: string;
}

/** The tool that is beside the entry's launcher, with the entry's folder, flags and the variables that it reads. */
function buildToolTarget(
  target: StdioTarget,
  { launcher, flags }: LaunchedPackage,
  scope: ResolveContext,
): StdioTarget {
  const tool = TOOLS[launcher];
  const isNeeded = (variable: string): boolean =>
    AFFECTS_TOOL.test(variable) || listVariableNames(flags).includes(variable);

  return {
    ...target,
    command: /^cmd/i.test(getProgramName(target.command))
      ? tool
      : target.command.replace(LAUNCHER_NAME, tool),
    // With a subcommand, the launch guard takes the tool to run no package.
    args: ["view", ...flags],
    env: {
      ...WINDOWS_PATH_ONLY_ENV,
      ...Object.fromEntries(Object.entries(target.env).filter(([key]) => isNeeded(key))),
    },
    // An untrusted project's .npmrc could send the user's token to any host.
    cwd: target.cwd ?? (scope.projectTrusted ? "." : scope.places.home),
  };
}

export class PackageTool {
  readonly name: string;
  readonly cwd: string;
  readonly env: Environment;
  /** The entry's flags that say where to look for the package. */
  readonly flags: string[];
  readonly #command: string;
  readonly #secrets: Secrets;
  readonly #signal: AbortSignal;

  private constructor(
    name: string,
    resolved: StdioTarget,
    scope: ResolveContext,
    secrets: Secrets,
    signal: AbortSignal,
  ) {
    this.name = name;
    this.cwd = resolved.cwd ?? scope.places.home;
    this.env = withVariables(filterInheritedEnv(resolved, scope.places.env), resolved.env);
    this.flags = resolved.args.toSpliced(resolved.args.indexOf("view"), 1);
    this.#command = resolved.command;
    this.#secrets = secrets;
    this.#signal = signal;
  }

  /** This goes through the launch guard, as the server's own start does. */
  static async open(
    target: StdioTarget,
    launched: LaunchedPackage,
    scope: ResolveContext,
    signal: AbortSignal,
  ): Promise<PackageTool> {
    const secrets = new Secrets(target, scope);
    const resolved = await secrets.resolve(
      (resolver) =>
        resolveTarget(buildToolTarget(target, launched, scope), scope, resolver) as StdioTarget,
      signal,
    );

    return new PackageTool(TOOLS[launched.launcher], resolved, scope, secrets, signal);
  }

  async run(
    args: string[],
    { command = this.#command, cwd = this.cwd }: { command?: string; cwd?: string } = {},
  ): Promise<ToolOutput> {
    const group = new ProcessGroup(command, args, { cwd, env: this.env });
    const signal = AbortSignal.any([this.#signal, AbortSignal.timeout(TIMEOUT_MS)]);

    try {
      const [stdout, stderr, [code]] = await Promise.all([
        text(group.child.stdout),
        text(group.child.stderr),
        once(group.child, "close", { signal }),
      ]);

      return { hasSucceeded: code === 0, stdout, stderr };
    } catch (error) {
      this.#signal.throwIfAborted();

      if (errorCode(error) === "ENOENT")
        throw new Failure(`${this.name} isn't on PATH`, `Install ${this.name}.`);
      if (!signal.aborted) throw error;

      throw new Failure(
        `${this.name} did not answer in ${TIMEOUT_MS / 1000} s`,
        "Try again later.",
      );
    } finally {
      await group.stop();
    }
  }

  /** For a tool that writes a lock file, or reads a project's files. The folder has only these settings of the real one. */
  async inEmptyFolder<T>(
    settingsFiles: string[],
    work: (folder: string) => Promise<T>,
  ): Promise<T> {
    const folder = await mkdtemp(join(tmpdir(), "mcp-manager-"));

    try {
      for (const name of settingsFiles.filter((each) => existsSync(join(this.cwd, each))))
        await copyFile(join(this.cwd, name), join(folder, name));

      return await work(folder);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  }

  /** Makes a message of the tool's safe to show. */
  cleanMessage(message: string | undefined): string | undefined {
    const line = toPrintable(firstLine(message?.trim()));

    return shorten(this.#secrets.forLogs.redactAllSecrets(line), LONGEST_MESSAGE) || undefined;
  }

  explainFailedLookup(name: string, message: string | undefined): Failure {
    return new Failure(
      `${this.name} could not look ${name} up`,
      `Check the name and version in "args", and the settings of ${this.name}.`,
      { cause: this.cleanMessage(message) },
    );
  }
}
