import type { ToolResult } from "../../shared/catalog.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { MB } from "../../shared/limits.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { copyString } from "../../shared/text.ts";
import type { ManagerStore } from "../store/store.ts";
import type { CallRow } from "../usage/tallies.ts";
import type { Attempt } from "./caller.ts";
import { Declined, ToolChanged, Unavailable } from "./calls.ts";

const MOST_ROWS = 200;
const LONGEST_TEXT = 64 * 1024;
const FLUSH_MS = 50;

const textsOf = ({ content, structuredContent }: ToolResult): string[] =>
  content.length > 0
    ? content.map((block) => {
        const inner = { ...block, ...objectOr(block.resource) } as JsonObject;
        return stringOr(inner.text ?? inner.data ?? inner.blob ?? inner.uri) ?? "";
      })
    : [JSON.stringify(structuredContent) ?? ""];

/** Binary blocks are only named, since showing them would mean writing them to a file. */
function previewOf(result: ToolResult): string {
  const texts = textsOf(result).map((text, at) => {
    const { data, resource, mimeType, type } = result.content[at] ?? {};
    return data || objectOr(resource).blob ? `[${mimeType ?? type}]` : text.slice(0, LONGEST_TEXT);
  });
  const text = texts.join("\n");
  return text.length < LONGEST_TEXT ? text : copyString(text.slice(0, LONGEST_TEXT));
}

/** Follows each call to its end, for the Calls view and whoever counts them. It holds the last ones in memory only. */
export class CallLog {
  readonly #store: ManagerStore;
  readonly #onEnd: (row: CallRow) => void;
  readonly #rows = new Map<number, CallRow>();
  #count = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(store: ManagerStore, onEnd: (row: CallRow) => void) {
    this.#store = store;
    this.#onEnd = onEnd;
  }

  follow({ request: { server, name, args }, caller, sent, result }: Attempt): void {
    const id = ++this.#count;
    const isSmall = JSON.stringify(args).length <= MB / 4;
    const row: CallRow = {
      id,
      at: Date.now(),
      caller: caller.name ?? (caller.script ? "script" : caller.kind),
      server,
      tool: name,
      args: isSmall ? args : undefined,
      schema: this.#findSchema(server, name),
      outcome: "running",
    };
    this.#rows.set(id, row).delete(id - MOST_ROWS);
    this.#changed();
    let start: number | undefined;
    void sent.then(() => {
      start = performance.now();
    });
    const end = (ending: Partial<CallRow>): void => {
      // The tool may have been listed only since the call began.
      const schema = row.schema ?? this.#findSchema(server, name);
      const ended = { ...row, ...ending, schema, ms: start && performance.now() - start };
      if (this.#rows.has(id)) this.#rows.set(id, ended);
      this.#changed();
      this.#onEnd(ended);
    };
    const answered = (answer: ToolResult): void =>
      end({
        outcome: answer.isError ? "error" : "ok",
        bytes: textsOf(answer).reduce((sum, text) => sum + Buffer.byteLength(text), 0),
        text: previewOf(answer),
      });
    const unanswered = (error: unknown): void => {
      const isRefused = [Unavailable, Declined, ToolChanged].some((kind) => error instanceof kind);
      const outcome = caller.signal?.aborted ? "cancelled" : isRefused ? "refused" : "failed";
      end({ outcome, text: getErrorMessage(error) });
    };
    result.then(answered, unanswered).catch(() => {});
  }

  #findSchema(server: string, name: string): JsonObject | undefined {
    const tools = this.#store.getState().servers.get(server)?.catalog?.tools;

    return tools?.find((tool) => tool.name === name)?.inputSchema;
  }

  /** In batches, so that a script's thousand calls aren't a thousand frames. */
  #changed(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#store.setState({ calls: [...this.#rows.values()] });
    }, FLUSH_MS).unref();
  }
}
