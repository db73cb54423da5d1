import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { MB } from "../shared/limits.ts";
import { copyString, shorten, toPrintable } from "../shared/text.ts";
import type { Exchange, LogChannel, LogLine, ManagerStore, WholeMessage } from "./store/store.ts";

/** The limit for each server and channel. */
const MAX_LINES = 500;
const FLUSH_MS = 50;
/**
 * Masking is what makes a line costly. With a longer wait, most lines of a burst are dropped before
 * they need it.
 */
const OFF_SCREEN_FLUSH_MS = 3000;
/** For each server. */
const WHOLE_MESSAGE_BYTES = 2 * MB;
const ROTATE_BYTES = 5 * MB;

export const logPath = ({ agentDir }: Places): string => join(agentDir, "mcp.log");

/** Most lines of a burst are dropped, so a line is built only when it is stored or written. */
export type DescribeLine = () => Pick<LogLine, "text"> & {
  exchange?: Exchange | undefined;
  whole?: WholeMessage;
};

interface PendingLines {
  server: string;
  channel: LogChannel;
  lines: { at: number; describe: DescribeLine }[];
}

/** A line that no longer has its whole message still has the shortened one. */
function dropOldWholeMessages(lines: LogLine[]): LogLine[] {
  let room = WHOLE_MESSAGE_BYTES;

  const keepIfRoom = (line: LogLine): LogLine => {
    const size = line.whole?.size ?? 0;
    if (size >= room) return { ...line, whole: undefined };

    room -= size;

    return line;
  };

  return lines.toReversed().map(keepIfRoom).reverse();
}

/**
 * Moves log lines into the store in batches, so that a chatty server can't flood the screen with
 * redraws.
 */
export class ServerLogs {
  readonly #store: ManagerStore;
  readonly #places: Places;
  readonly #pending = new Map<string, PendingLines>();
  /** Lines for mcp.log. All that arrive in one turn of the event loop are written together. */
  readonly #unwritten: { server: string; describe: DescribeLine }[] = [];
  #timer: NodeJS.Timeout | undefined;
  #lastLineId = 0;
  #isOnScreen = false;

  constructor(store: ManagerStore, places: Places) {
    this.#store = store;
    this.#places = places;
  }

  add(server: string, channel: LogChannel, describe: DescribeLine): void {
    if (channel === "server log") {
      this.#unwritten.push({ server, describe });
      if (this.#unwritten.length === 1) setImmediate(() => this.#appendToFile());
    }

    const key = `${channel} ${server}`;
    const pending = this.#pending.get(key) ?? { server, channel, lines: [] };

    this.#pending.set(key, pending);
    pending.lines.push({ at: Date.now(), describe });
    if (pending.lines.length > 2 * MAX_LINES) pending.lines.splice(0, MAX_LINES);

    const delay = this.#isOnScreen ? FLUSH_MS : OFF_SCREEN_FLUSH_MS;

    this.#timer ??= setTimeout(() => this.flush(), delay).unref();
  }

  setOnScreen(isOnScreen: boolean): void {
    this.#isOnScreen = isOnScreen;
    this.flush();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#appendToFile();
    if (this.#pending.size === 0) return;

    const logs = new Map(this.#store.getState().logs);

    for (const { server, channel, lines } of this.#pending.values()) {
      const added = lines.slice(-MAX_LINES).map(({ at, describe }) => {
        const { text, exchange, whole } = describe();

        return {
          whole: whole && { ...whole, size: whole.measure(WHOLE_MESSAGE_BYTES) },
          id: ++this.#lastLineId,
          at,
          exchange,
          text: copyString(shorten(text, 2000)),
        };
      });

      logs.set(server, {
        ...logs.get(server),
        [channel]: dropOldWholeMessages(
          [...(logs.get(server)?.[channel] ?? []), ...added].slice(-MAX_LINES),
        ),
      });
    }

    this.#pending.clear();
    this.#store.setState({ logs });
  }

  /**
   * Several processes share mcp.log, so each append holds only whole messages. Errors are ignored,
   * because a log that can't be written must not stop a server.
   */
  #appendToFile(): void {
    if (this.#unwritten.length === 0) return;

    const path = logPath(this.#places);
    const now = new Date().toISOString();

    const lines = this.#unwritten
      .splice(0)
      .map(
        ({ server, describe }) =>
          `${now} [${toPrintable(server)}] ${toPrintable(describe().text).replaceAll("\n", "\n    ")}`,
      );

    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(this.#places.agentDir, { recursive: true, mode: 0o700 });
      else if (size > ROTATE_BYTES) renameSync(path, `${path}.1`);
      appendFileSync(path, `${lines.join("\n")}\n`, { mode: 0o600 });
    } catch {}
  }
}
