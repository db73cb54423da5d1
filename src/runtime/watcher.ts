import { once } from "node:events";
import { type FSWatcher, watch } from "chokidar";
import { resolveProgram } from "../config/resolve.ts";
import { isActive, type ServerConfig } from "../config/server.ts";
import { Failure, getErrorMessage } from "../shared/problem.ts";
import type { Connections } from "./interfaces.ts";

import { findWatchedPaths, isIgnoredPath } from "./watched-paths.ts";

/** Waiting this long turns a build that writes many files into one restart. */
const DEBOUNCE_MS = 150;

/** The part of an entry that decides which files are watched. */
const serializeLaunch = ({ target }: ServerConfig): string =>
  target.kind === "stdio" ? JSON.stringify([target.command, target.args, target.cwd]) : "";

/** Restarts servers when their code changes, for someone who is writing one. */
export class Watcher {
  readonly #manager: Connections;
  readonly #watches = new Map<
    string,
    { files: FSWatcher; launch: string; timer?: NodeJS.Timeout }
  >();

  constructor(manager: Connections) {
    this.#manager = manager;

    manager.store.subscribe(({ servers }) => {
      for (const [name, { launch }] of this.#watches) {
        const server = servers.get(name);
        if (!server || (server.config && serializeLaunch(server.config) !== launch))
          this.stop(name).catch(() => {});
      }
    });
  }

  async start(name: string): Promise<string[]> {
    const { scope, config } = this.#manager.connection(name).setup;
    const { target } = config();

    const program =
      target.kind === "stdio"
        ? resolveProgram(target, scope, { readCommandOutput: () => "" })
        : undefined;

    const paths = program ? findWatchedPaths(program, scope.places.home) : [];
    if (paths.length === 0)
      throw new Failure(
        `${name} has no files here to watch`,
        'Name its script in "args", or its project in "cwd".',
      );

    await this.stop(name);

    const files = watch(paths, {
      ignoreInitial: true,
      ignorePermissionErrors: true,
      followSymlinks: false,
      ignored: (path, stats) => !paths.includes(path) && isIgnoredPath(path, stats),
    });

    this.#watches.set(name, { files, launch: serializeLaunch(config()) });
    files.on("error", () => {});

    files.on("all", (event) => {
      if (!event.endsWith("Dir")) this.#restartSoon(name);
    });

    await once(files, "ready").catch(async (error: unknown) => {
      await this.stop(name);

      throw new Failure(
        `Can't watch the files of ${name}`,
        "Check their permissions, and the system's limit on watches.",
        { cause: getErrorMessage(error) },
      );
    });

    this.#publish();

    return paths;
  }

  #restartSoon(name: string): void {
    const entry = this.#watches.get(name);
    if (!entry) return;

    clearTimeout(entry.timer);

    entry.timer = setTimeout(() => {
      const server = this.#manager.store.getState().servers.get(name);
      if (!server || !isActive(server)) return;

      // A failure shows in the server's state.
      const connection = this.#manager.connection(name);

      connection.reconnect().catch(() => {});
    }, DEBOUNCE_MS);
  }

  async stop(name: string): Promise<void> {
    const entry = this.#watches.get(name);
    if (!entry) return;

    this.#watches.delete(name);
    clearTimeout(entry.timer);
    this.#publish();
    await entry.files.close();
  }

  #publish(): void {
    this.#manager.store.setState({ watched: new Set(this.#watches.keys()) });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#watches.keys()].map((name) => this.stop(name)));
  }
}
