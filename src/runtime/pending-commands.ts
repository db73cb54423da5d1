import { launchKey, launchKeys, readWritten } from "../config/approved-commands.ts";
import type { Config } from "../config/loader.ts";
import type { Definition } from "../config/server.ts";
import type { Places } from "../shared/files/places.ts";

/** What a trusted project may run in this process. Plain data, so that it can outlive a manager. */
export interface Accepted {
  /** Undefined while the project isn't trusted: trusting it accepts whatever it has then. */
  keys: Set<string> | undefined;
}

/** Keeps a command or address that turns up in a project's file, as after `git checkout`, from running unseen. */
export class Arrivals {
  readonly #places: Places;
  #accepted: Accepted = { keys: undefined };
  #isWatching = false;

  constructor(places: Places) {
    this.#places = places;
  }

  /** From here on, what is new waits. `earlier` takes over from an earlier session of this process. */
  watch(earlier: Accepted = this.#accepted): Accepted {
    this.#isWatching = true;
    this.#accepted = earlier;
    return earlier;
  }

  isAccepted(server: Definition): boolean {
    return this.#accepted.keys?.has(launchKey(server)) !== false;
  }

  accept(keys: Iterable<string>): void {
    for (const key of keys) this.#accepted.keys?.add(key);
  }

  /** The config, with a hold on each server that has just arrived. */
  screen(config: Config): Config {
    const accepted = this.#accepted;
    if (!config.trust.trusted) accepted.keys = undefined;
    else if (!accepted.keys || !this.#isWatching) accepted.keys = launchKeys(config.projectEntries);
    const isNew = (server: Definition): boolean =>
      Boolean(server.origin.source.project && server.config && !server.hold) &&
      !this.isAccepted(server);
    if (!config.servers.some(isNew)) return config;
    this.accept(readWritten(this.#places));
    return {
      ...config,
      servers: config.servers.map((server) => (isNew(server) ? waiting(server) : server)),
    };
  }
}

function waiting(server: Definition): Definition {
  const what = server.config?.target.kind === "stdio" ? "command" : "address";
  const problem = {
    summary: `Its ${what} in ${server.origin.source.path} is new or has changed, so it has not been started`,
    next: "Read it in the manager, and start it there. A restart or Pi's /reload starts it too.",
  };
  return { ...server, hold: { kind: "waiting", problem } };
}
