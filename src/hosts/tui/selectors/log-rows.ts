import type { LogChannel, LogLine, ManagerState } from "../../../runtime/store/store.ts";
import { findEarlierFailure } from "../../../runtime/store/usage.ts";

/** A log line. In the protocol log, a request has its answer with it. */
export interface LogRow extends LogLine {
  answer?: LogLine;
}

/** The stderr that was saved when the server last failed in another process. */
function listEarlierStderr(state: ManagerState, name: string, hasCurrentLines: boolean): LogLine[] {
  const server = state.servers.get(name);
  const failure = server && findEarlierFailure(state, server);
  if (!failure?.stderr.length || failure.pid === process.pid) return [];

  const texts = [`── Failed ${failure.when}: ${failure.summary}`, ...failure.stderr];
  if (hasCurrentLines) texts.push("── Here and now");

  // Negative ids can't clash with those of this process's lines.
  return texts.map((text, index) => ({ id: index - texts.length, at: failure.at, text }));
}

function pairRequestsWithAnswers(lines: LogLine[]): LogRow[] {
  const unanswered = new Map<string, LogRow>();
  const rows: LogRow[] = [];

  for (const line of lines) {
    const { exchange } = line;
    const request = exchange && unanswered.get(exchange.key);

    if (request && exchange.part !== "request") {
      request.answer = line;
      unanswered.delete(exchange.key);
      continue;
    }

    const row = { ...line };
    rows.push(row);
    if (exchange?.part === "request") unanswered.set(exchange.key, row);
  }

  return rows;
}

const pairedRowsCache = new WeakMap<LogLine[], LogRow[]>();

export function selectLogRows(state: ManagerState, server: string, channel: LogChannel): LogRow[] {
  const lines = state.logs.get(server)?.[channel] ?? [];
  if (channel === "stderr")
    return [...listEarlierStderr(state, server, lines.length > 0), ...lines];

  const rows = pairedRowsCache.get(lines) ?? pairRequestsWithAnswers(lines);
  pairedRowsCache.set(lines, rows);

  return rows;
}
