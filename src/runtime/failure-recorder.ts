import type { Server } from "../config/server.ts";
import { fingerprint } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { abbreviateHome } from "../shared/text.ts";
import type { Host } from "./host.ts";
import type { ServerLogs } from "./server-logs.ts";
import type { ManagerStore } from "./store/store.ts";
import { CallDataFilter } from "./usage/call-data-filter.ts";
import { writeFailure } from "./usage/failures.ts";
import { getUsageKey } from "./usage/tallies.ts";

const STDERR_LINES = 40;

interface RecorderOwner {
  host: Host;
  store: ManagerStore;
  connections: { logs: ServerLogs };
}

/** Writes a server's last failure to disk, with the end of its stderr. */
export class FailureRecorder {
  readonly #manager: RecorderOwner;
  readonly #filtersByServer = new Map<string, CallDataFilter>();

  constructor(manager: RecorderOwner) {
    this.#manager = manager;
  }

  /** A server may log a call's arguments or result on stderr. This keeps them out of the record. */
  rememberCallData(server: string, data: unknown): void {
    const filter = this.#filtersByServer.get(server) ?? new CallDataFilter();

    this.#filtersByServer.set(server, filter);
    filter.remember(data);
  }

  write(server: Server, { summary, cause, next }: Problem, at: number): Promise<void> {
    const { host, store, connections } = this.#manager;

    // The last lines of stderr may not have reached the store yet.
    connections.logs.flush();
    const lines = store.getState().logs.get(server.name)?.stderr?.slice(-STDERR_LINES) ?? [];

    const filter = this.#filtersByServer.get(server.name);
    const maskCallData = (text: string): string => filter?.mask(text) ?? text;

    return writeFailure(host.places, getUsageKey(server), {
      at,
      host: host.name,
      pid: process.pid,
      cwd: abbreviateHome(host.places.cwd, host.places.home),
      summary,
      cause: cause && maskCallData(cause),
      next,
      stderr: lines.map(({ text }) => maskCallData(text)),
      target: fingerprint(server.config?.target ?? null),
    });
  }
}
