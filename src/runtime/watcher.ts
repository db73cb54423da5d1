import { once } from "node:events";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, extname, join, resolve, sep } from "node:path";
import { type FSWatcher, watch } from "chokidar";
import { resolveProgram } from "../config/resolve.ts";
import { isActive, type ServerConfig, type StdioTarget } from "../config/server.ts";
import { Failure, messageOf } from "../shared/problem.ts";
import type { Connections } from "./interfaces.ts";

/** A save, or a build that writes many files, costs one restart. */
const QUIET_MS = 150;
const MANIFESTS = [
  "package.json",
  "pyproject.toml",
  "go.mod",
  "Cargo.toml",
  "deno.json",
  "Gemfile",
];
/** Only code counts, or a server that writes its own data would restart itself for ever. */
const CODE = /^\.(?:[cm]?[jt]sx?|py|go|rs|rb|php|java|kt|cs|swift|exs?|lua|sh)$/;
const NOT_ITS_OWN = /^(?:\..+|node_modules|__pycache__|venv|target|vendor)$/;

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();
const hasManifest = (folder: string): boolean =>
  MANIFESTS.some((name) => existsSync(join(folder, name)));

/** The home folder and those above it are too much to watch. */
const isTooWide = (folder: string, home: string): boolean =>
  dirname(folder) === folder || `${home}${sep}`.startsWith(folder + sep);

/** The folder of the project that a script belongs to. */
function projectOf(script: string, home: string): string | undefined {
  for (let folder = dirname(script); !isTooWide(folder, home); folder = dirname(folder))
    if (hasManifest(folder)) return folder;
  return isTooWide(dirname(script), home) ? undefined : dirname(script);
}

/** The scripts in its command line with their projects; else the project that it runs in; else the program itself. */
function pathsOf({ command, args, cwd = "." }: StdioTarget, home: string): string[] {
  const named = [command, ...args].map((word) => resolve(cwd, word));
  const scripts = named.filter((path) => CODE.test(extname(path)) && isFile(path));
  if (scripts.length > 0)
    return [...new Set(scripts.map((script) => projectOf(script, home) ?? script))];
  const program = named.slice(0, 1).filter(isFile);
  const project = [...named.slice(1), cwd].find(
    (folder) => !isTooWide(folder, home) && hasManifest(folder),
  );
  return [...program, ...(project ? [project] : [])];
}

/** The part of an entry that decides which files are watched. */
const launchOf = ({ target }: ServerConfig): string =>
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
        if (!server || (server.config && launchOf(server.config) !== launch))
          this.stop(name).catch(() => {});
      }
    });
  }

  async start(name: string): Promise<string[]> {
    const { scope, config } = this.#manager.connection(name).setup;
    const { target } = config();
    const program = target.kind === "stdio" && resolveProgram(target, scope, { run: () => "" });
    const paths = program ? pathsOf(program, scope.places.home) : [];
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
      ignored: (path, stats) =>
        !paths.includes(path) &&
        (NOT_ITS_OWN.test(basename(path)) ||
          (stats?.isFile() === true && !CODE.test(extname(path)))),
    });
    this.#watches.set(name, { files, launch: launchOf(config()) });
    files
      .on("error", () => {})
      .on("all", (event) => event.endsWith("Dir") || this.#restartSoon(name));
    await once(files, "ready").catch(async (error: unknown) => {
      await this.stop(name);
      throw new Failure(
        `Can't watch the files of ${name}`,
        "Check their permissions, and the system's limit on watches.",
        { cause: messageOf(error) },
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
      // A failure shows in the server's state.
      if (server && isActive(server))
        this.#manager
          .connection(name)
          .reconnect()
          .catch(() => {});
    }, QUIET_MS);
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
