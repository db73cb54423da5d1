import { isActive, type Server } from "../config/server.ts";
import { readFileStamp } from "../shared/files/read.ts";
import { CallLog } from "./calls/call-log.ts";
import type { ConnectionPool } from "./connection-pool.ts";
import { FailureRecorder } from "./failure-recorder.ts";
import type { ServerLookup, ToolCalling, UserChannel } from "./interfaces.ts";
import { getToolRows } from "./store/tools.ts";
import { getFailuresFolder, readFailures } from "./usage/failures.ts";
import { appendUsage, getTodaysUsagePath, readUsage, UsageCounts } from "./usage/record.ts";
import { type CallRow, getUsageKey, toHistogramStep } from "./usage/tallies.ts";

const POSTPONE_MS = 20;
const SAVE_MS = 1000;
const FOLLOW_MS = 500;

type RecordsOwner = ToolCalling &
  ServerLookup &
  Pick<UserChannel, "host"> & { connections: Pick<ConnectionPool, "logs" | "policy"> };

/**
 * Saves what must outlast a session: the counts of calls, and each server's last failure. It never
 * fails or delays a call.
 */
export class Records {
  readonly #manager: RecordsOwner;
  readonly #failures: FailureRecorder;
  readonly #postponed: (() => void)[] = [];
  #unsaved = new UsageCounts();
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<unknown> = Promise.resolve();
  /** The day's usage file in which we last noted the direct tools. */
  #directToolsNotedIn = "";

  constructor(manager: RecordsOwner) {
    this.#manager = manager;
    this.#failures = new FailureRecorder(manager);

    const callLog = new CallLog(manager.store, (row) =>
      this.#postpone(() => {
        const hasResult = row.outcome === "ok" || row.outcome === "error";

        if (hasResult) this.#failures.rememberCallData(row.server, row.text);
        this.#countCall(row);
      }),
    );

    manager.calls.listen((attempt) => {
      const { server, args } = attempt.request;

      void attempt.sent.then(() =>
        this.#postpone(() => this.#failures.rememberCallData(server, args)),
      );
      callLog.recordAttempt(attempt);
    });

    manager.store.subscribe(({ servers }, before) => {
      if (servers === before.servers) return;
      for (const server of servers.values())
        if (server.state !== before.servers.get(server.name)?.state) this.#recordFailure(server);
    });
  }

  /** The work is done once the call, or its result, is on its way. */
  #postpone(work: () => void): void {
    if (this.#postponed.push(work) === 1) setTimeout(() => this.#catchUp(), POSTPONE_MS).unref();
  }

  #catchUp(): void {
    for (const work of this.#postponed.splice(0)) work();
  }

  #countCall({ server: name, tool, outcome, at, ms, bytes, isByModel }: CallRow): void {
    const server = this.#manager.store.getState().servers.get(name);
    if (!server || outcome === "refused" || (outcome === "cancelled" && !ms)) return;

    const wasSent = ms !== undefined;
    const tools = isActive(server) ? server.catalog?.tools : undefined;

    // An unknown tool name is text that the caller made up, and that must not go to disk.
    if (!wasSent && !tools?.some((listed) => listed.name === tool)) return;

    this.#unsaved.add(getUsageKey(server), tool, {
      calls: 1,
      errors: outcome === "error" || outcome === "failed" ? 1 : 0,
      lastUsed: at,
      lastUsedByModel: isByModel && wasSent ? at : undefined,
      ms: ms === undefined || bytes === undefined ? {} : { [toHistogramStep(ms)]: 1 },
      bytes: bytes === undefined ? {} : { [toHistogramStep(bytes)]: 1 },
    });

    this.#timer ??= setTimeout(() => void this.save(), SAVE_MS).unref();
  }

  #queueWrite(write: () => Promise<void>): void {
    this.#writing = this.#writing.then(write).catch(() => {});
  }

  /** Resolves when everything recorded so far has been written, or has failed to be. */
  async save(): Promise<void> {
    const { host, store, connections } = this.#manager;

    this.#catchUp();

    const counts = this.#unsaved;

    this.#unsaved = new UsageCounts();
    clearTimeout(this.#timer);
    this.#timer = undefined;

    // A tool counts as unused only on days when a model could have used it.
    if (
      connections.policy === "lazy" &&
      this.#directToolsNotedIn !== getTodaysUsagePath(host.places)
    ) {
      this.#directToolsNotedIn = getTodaysUsagePath(host.places);

      for (const server of this.#manager.servers().filter(isActive)) {
        const direct = getToolRows(server).filter(({ exposure }) => exposure === "direct");

        counts.addDirectTools(
          getUsageKey(server),
          direct.map(({ tool }) => tool.name),
        );
      }
    }

    if (counts.servers.size > 0 && store.getState().settings.usage !== false)
      this.#queueWrite(() => appendUsage(host.places, counts));
    await this.#writing;
  }

  #recordFailure(server: Server): void {
    const { state } = server;
    if (state.kind !== "failed") return;

    const at = Date.now();

    this.#queueWrite(() => {
      // The record is masked by the data of every call so far.
      this.#catchUp();

      return this.#failures.write(server, state.problem, at);
    });
  }

  /** Loads the usage and failures that all hosts have recorded into the store. */
  async load(): Promise<void> {
    const { host, store } = this.#manager;

    await this.save();

    const [usage, failures] = await Promise.all([
      readUsage(host.places),
      readFailures(host.places),
    ]);

    store.setState({ usage, failures });
  }

  /** Keeps the store's usage, failures and logs current, until the returned function is called. */
  follow(): () => void {
    const { places } = this.#manager.host;
    const { logs } = this.#manager.connections;

    logs.setOnScreen(true);

    let loadedStamp: string | undefined;
    let isLoading = false;

    const loadIfChanged = async (): Promise<void> => {
      const currentStamp = [getTodaysUsagePath(places), getFailuresFolder(places)]
        .map(readFileStamp)
        .join();
      if (isLoading || currentStamp === loadedStamp) return;

      loadedStamp = currentStamp;
      isLoading = true;
      await this.load().catch(() => {});
      isLoading = false;
    };

    const timers = [setTimeout(loadIfChanged), setInterval(loadIfChanged, FOLLOW_MS)].map((timer) =>
      timer.unref(),
    );

    return () => {
      logs.setOnScreen(false);
      for (const timer of timers) clearTimeout(timer);
    };
  }
}
