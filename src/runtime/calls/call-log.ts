import type { ToolResult } from "../../shared/catalog.ts";
import { findToolByName } from "../../shared/catalog.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { copyString } from "../../shared/text.ts";
import type { ManagerStore } from "../store/store.ts";
import type { CallRow } from "../usage/tallies.ts";
import type { CallAttempt, Caller } from "./caller.ts";
import { CallDeclined, CallRefused, ToolChanged, ToolUnavailable } from "./calls.ts";

const MAX_ROWS = 200;
const MAX_PREVIEW_LENGTH = 64 * 1024;
const MAX_ARGUMENTS_LENGTH = MB / 4;
const FLUSH_MS = 50;

function getBlockText(block: JsonObject): string {
  const { text, data, blob, uri } = { ...block, ...objectOr(block.resource) } as JsonObject;

  return stringOr(text ?? data ?? blob ?? uri) ?? "";
}

function listResultTexts({ content, structuredContent }: ToolResult): string[] {
  return content.length > 0 ? content.map(getBlockText) : [JSON.stringify(structuredContent) ?? ""];
}

/** Binary blocks are only named, since showing them would mean writing them to a file. */
function createPreview(result: ToolResult): string {
  const texts = listResultTexts(result).map((text, index) => {
    const { data, resource, mimeType, type } = result.content[index] ?? {};
    const isBinary = data || objectOr(resource).blob;

    return isBinary ? `[${mimeType ?? type}]` : text.slice(0, MAX_PREVIEW_LENGTH);
  });
  const text = texts.join("\n");

  // A slice would keep the whole of a large result in memory.
  return text.length < MAX_PREVIEW_LENGTH ? text : copyString(text.slice(0, MAX_PREVIEW_LENGTH));
}

function summarizeResult(result: ToolResult): Partial<CallRow> {
  return {
    outcome: result.isError ? "error" : "ok",
    bytes: listResultTexts(result).reduce((sum, text) => sum + Buffer.byteLength(text), 0),
    text: createPreview(result),
  };
}

function classifyError(error: unknown, { signal }: Caller): CallRow["outcome"] {
  if (signal?.aborted) return "cancelled";

  const isRefused = [ToolUnavailable, CallRefused, CallDeclined, ToolChanged].some(
    (kind) => error instanceof kind,
  );

  return isRefused ? "refused" : "failed";
}

/** Records each call and its outcome, for the Calls view and the usage counts. Writes no file. */
export class CallLog {
  readonly #store: ManagerStore;
  readonly #onEnd: (row: CallRow) => void;
  readonly #rows = new Map<number, CallRow>();
  #lastId = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(store: ManagerStore, onEnd: (row: CallRow) => void) {
    this.#store = store;
    this.#onEnd = onEnd;
  }

  recordAttempt({ request, caller, sent, result, taskListeners }: CallAttempt): void {
    const { server, name, args } = request;
    const id = ++this.#lastId;
    const isSmall = JSON.stringify(args).length <= MAX_ARGUMENTS_LENGTH;
    const row: CallRow = {
      id,
      at: Date.now(),
      caller: caller.name ?? (caller.script ? "script" : caller.kind),
      isByModel: caller.kind === "model",
      server,
      tool: name,
      args: isSmall ? args : undefined,
      schema: this.#findSchema(server, name),
      outcome: "running",
    };

    this.#rows.set(id, row);
    this.#dropOldRow(id - MAX_ROWS);
    this.#scheduleStoreUpdate();

    // The time that the user took to approve the call is not counted.
    let sentAt: number | undefined;
    void sent.then(() => {
      sentAt = performance.now();
    });

    let wasCancelledHere = false;

    taskListeners.push((task) => {
      const cancel = (): void => {
        wasCancelledHere = true;
        task.cancel();
      };

      this.#rows.set(id, { ...row, task: { status: task.status, cancel } });
      this.#scheduleStoreUpdate();
    });

    const finish = (summary: Partial<CallRow>): void => {
      // The tool may have been listed only since the call began.
      const schema = row.schema ?? this.#findSchema(server, name);
      const ms = sentAt === undefined ? undefined : performance.now() - sentAt;
      const finished = { ...row, ...summary, schema, ms };

      if (id > this.#lastId - MAX_ROWS) this.#rows.set(id, finished);
      else this.#rows.delete(id);

      this.#scheduleStoreUpdate();
      this.#onEnd(finished);
    };

    result
      .then(
        (answer) => finish(summarizeResult(answer)),
        (error: unknown) =>
          finish({
            outcome: wasCancelledHere ? "cancelled" : classifyError(error, caller),
            text: getErrorMessage(error),
          }),
      )
      .catch(() => {});
  }

  /** A running task stays, so that it can still be cancelled. */
  #dropOldRow(id: number): void {
    if (!this.#rows.get(id)?.task) this.#rows.delete(id);
  }

  #findSchema(server: string, name: string): JsonObject | undefined {
    const tools = this.#store.getState().servers.get(server)?.catalog?.tools;

    return findToolByName(tools, name)?.inputSchema;
  }

  /** Updates are batched, so that a script's thousand calls don't draw a thousand frames. */
  #scheduleStoreUpdate(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#store.setState({ calls: [...this.#rows.values()] });
    }, FLUSH_MS).unref();
  }
}
