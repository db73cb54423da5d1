import { appendFileSync, mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { MB } from "../shared/limits.ts";
import { detached, printable, shorten } from "../shared/text.ts";
import type { Exchange, LogChannel, ManagerStore } from "./store/store.ts";

/** For each server and channel. */
const MOST_LINES = 500;
const FLUSH_MS = 50;
/** Masking is the costly part of a line, and most of a burst has been dropped by then. */
const UNSEEN_FLUSH_MS = 3000;
const ROTATE_BYTES = 5 * MB;

export const logPath = ({ agentDir }: Places): string => join(agentDir, "mcp.log");

interface Waiting {
  server: string;
  channel: LogChannel;
  lines: { at: number; text: () => string; exchange: Exchange | undefined }[];
}

/** Moves log lines into the store in batches, so that a chatty server can't flood the screen with redraws. */
export class Logbook {
  readonly #store: ManagerStore;
  readonly #places: Places;
  readonly #waiting = new Map<string, Waiting>();
  /** For mcp.log, which takes all that came in one turn of the event loop at once. */
  readonly #unwritten: { server: string; text: () => string }[] = [];
  #timer: NodeJS.Timeout | undefined;
  #count = 0;
  #isOnScreen = false;

  constructor(store: ManagerStore, places: Places) {
    this.#store = store;
    this.#places = places;
  }

  add(server: string, channel: LogChannel, text: () => string, exchange?: Exchange): void {
    if (channel === "server log" && this.#unwritten.push({ server, text }) === 1)
      setImmediate(() => this.#append());
    const key = `${channel} ${server}`;
    const waiting = this.#waiting.get(key) ?? { server, channel, lines: [] };
    this.#waiting.set(key, waiting);
    if (waiting.lines.push({ at: Date.now(), text, exchange }) > 2 * MOST_LINES)
      waiting.lines.splice(0, MOST_LINES);
    this.#timer ??= setTimeout(
      () => this.flush(),
      this.#isOnScreen ? FLUSH_MS : UNSEEN_FLUSH_MS,
    ).unref();
  }

  setOnScreen(isOnScreen: boolean): void {
    this.#isOnScreen = isOnScreen;
    this.flush();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#append();
    if (this.#waiting.size === 0) return;
    const logs = new Map(this.#store.getState().logs);
    for (const { server, channel, lines } of this.#waiting.values()) {
      const added = lines.slice(-MOST_LINES).map(({ at, text, exchange }) => ({
        id: ++this.#count,
        at,
        exchange,
        text: detached(shorten(text(), 2000)),
      }));
      logs.set(server, {
        ...logs.get(server),
        [channel]: [...(logs.get(server)?.[channel] ?? []), ...added].slice(-MOST_LINES),
      });
    }
    this.#waiting.clear();
    this.#store.setState({ logs });
  }

  /** Several processes share mcp.log, so each append has whole messages. A log that can't be written breaks nothing. */
  #append(): void {
    if (this.#unwritten.length === 0) return;
    const [path, now] = [logPath(this.#places), new Date().toISOString()];
    const lines = this.#unwritten
      .splice(0)
      .map(
        ({ server, text }) =>
          `${now} [${printable(server)}] ${printable(text()).replaceAll("\n", "\n    ")}`,
      );
    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size;
      if (size === undefined) mkdirSync(this.#places.agentDir, { recursive: true, mode: 0o700 });
      else if (size > ROTATE_BYTES) renameSync(path, `${path}.1`);
      appendFileSync(path, `${lines.join("\n")}\n`, { mode: 0o600 });
    } catch {}
  }
}
