import { isActive, type Server } from "../config/server.ts";
import { fileStamp } from "../shared/files/read.ts";
import { fingerprint } from "../shared/json.ts";
import { tildePath } from "../shared/text.ts";
import { CallLog } from "./calls/call-log.ts";
import type { Fleet } from "./fleet.ts";
import type { Calling, Servers, User } from "./interfaces.ts";
import { toolRows } from "./store/tools.ts";
import { CallDataFilter } from "./usage/call-data-filter.ts";
import { failuresFolder, readFailures, writeFailure } from "./usage/failures.ts";
import { appendUsage, Counts, readUsage, todaysPath } from "./usage/record.ts";
import { type CallRow, recordKey, stepOf } from "./usage/tallies.ts";

const SAVE_MS = 1000;
const FOLLOW_MS = 500;
const STDERR_LINES = 40;

type Owner = Calling & Servers & Pick<User, "host"> & { fleet: Pick<Fleet, "logbook" | "policy"> };

/** What outlasts a session: counts of calls, and each server's last failure. Nothing here can fail or hold up a call. */
export class Records {
  readonly #manager: Owner;
  /** By server. One that logs its calls would otherwise put their arguments and results on disk through us. */
  readonly #callData = new Map<string, CallDataFilter>();
  #unsaved = new Counts();
  #timer: NodeJS.Timeout | undefined;
  #writing: Promise<unknown> = Promise.resolve();
  /** The file that was last told which tools are direct. */
  #notedIn = "";

  constructor(manager: Owner) {
    this.#manager = manager;

    const callLog = new CallLog(manager.store, (row) => {
      const hasResult = row.outcome === "ok" || row.outcome === "error";

      if (hasResult) this.#rememberCallData(row.server, row.text);
      this.#count(row);
    });

    manager.calls.listen((attempt) => {
      const { request, sent } = attempt;

      void sent.then(() => this.#rememberCallData(request.server, request.args));
      callLog.follow(attempt);
    });

    manager.store.subscribe(({ servers }, before) => {
      if (servers === before.servers) return;
      for (const server of servers.values())
        if (server.state !== before.servers.get(server.name)?.state) this.#noteFailure(server);
    });
  }

  #count({ server: name, tool, outcome, at, ms, bytes }: CallRow): void {
    const server = this.#manager.store.getState().servers.get(name);
    // A name that no tool has is the caller's own text, which must not go to disk.
    const isReal =
      ms !== undefined ||
      (server && isActive(server) && server.catalog?.tools.some((each) => each.name === tool));
    if (!server || !isReal || outcome === "refused" || (outcome === "cancelled" && !ms)) return;
    this.#unsaved.add(recordKey(server), tool, {
      calls: 1,
      errors: outcome === "error" || outcome === "failed" ? 1 : 0,
      lastUsed: at,
      ms: ms === undefined || bytes === undefined ? {} : { [stepOf(ms)]: 1 },
      bytes: bytes === undefined ? {} : { [stepOf(bytes)]: 1 },
    });
    this.#timer ??= setTimeout(() => void this.save(), SAVE_MS).unref();
  }

  #inTurn(write: () => Promise<void>): void {
    this.#writing = this.#writing.then(write).catch(() => {});
  }

  /** Resolves once all that is known so far is on disk, or has failed to get there. */
  async save(): Promise<void> {
    const { host, store, fleet } = this.#manager;
    const counts = this.#unsaved;
    this.#unsaved = new Counts();
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // A tool counts as unused only on days when a model could have used it.
    if (fleet.policy === "lazy" && this.#notedIn !== todaysPath(host.places)) {
      this.#notedIn = todaysPath(host.places);
      for (const server of this.#manager.servers().filter(isActive)) {
        const direct = toolRows(server).filter(({ exposure }) => exposure === "direct");
        counts.noteDirect(
          recordKey(server),
          direct.map(({ tool }) => tool.name),
        );
      }
    }
    if (counts.servers.size > 0 && store.getState().settings.usage !== false)
      this.#inTurn(() => appendUsage(host.places, counts));
    await this.#writing;
  }

  #noteFailure(server: Server): void {
    const { state, name, config } = server;
    if (state.kind !== "failed") return;
    const { host, store, fleet } = this.#manager;
    const at = Date.now();
    this.#inTurn(() => {
      fleet.logbook.flush();
      const lines = store.getState().logs.get(name)?.stderr?.slice(-STDERR_LINES) ?? [];
      const clean = (text: string): string => this.#callData.get(name)?.mask(text) ?? text;
      const { summary, cause, next } = state.problem;
      return writeFailure(host.places, recordKey(server), {
        at,
        host: host.name,
        pid: process.pid,
        cwd: tildePath(host.places.cwd, host.places.home),
        summary,
        cause: cause && clean(cause),
        next,
        stderr: lines.map(({ text }) => clean(text)),
        target: fingerprint(config?.target ?? null),
      });
    });
  }

  #rememberCallData(server: string, data: unknown): void {
    const filter = this.#callData.get(server) ?? new CallDataFilter();

    this.#callData.set(server, filter);
    filter.remember(data);
  }

  /** Puts the record of every host into the store. */
  async load(): Promise<void> {
    const { host, store } = this.#manager;
    await this.save();
    const [usage, failures] = await Promise.all([
      readUsage(host.places),
      readFailures(host.places),
    ]);
    store.setState({ usage, failures });
  }

  /** Keeps it and the logs current, until the returned function is called. */
  follow(): () => void {
    const { places } = this.#manager.host;
    const { logbook } = this.#manager.fleet;
    logbook.setOnScreen(true);
    let stamp: string | undefined;
    let isLoading = false;
    const check = async (): Promise<void> => {
      const now = [todaysPath(places), failuresFolder(places)].map(fileStamp).join();
      if (isLoading || now === stamp) return;
      [stamp, isLoading] = [now, true];
      await this.load().catch(() => {});
      isLoading = false;
    };
    const timers = [setTimeout(check), setInterval(check, FOLLOW_MS)].map((timer) => timer.unref());
    return () => {
      logbook.setOnScreen(false);
      for (const timer of timers) clearTimeout(timer);
    };
  }
}
