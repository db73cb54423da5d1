import type { ExtensionToolContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Caller } from "../../runtime/calls/caller.ts";
import { ToolChanged, Unavailable } from "../../runtime/calls/calls.ts";
import type { Calling, Servers, User } from "../../runtime/interfaces.ts";
import type { NamedTool } from "../../runtime/tools/offer.ts";
import { toParameters, withParsedValues } from "../../runtime/tools/parameters.ts";
import { joinText, type Output, toolOutput } from "../../runtime/tools/results.ts";
import {
  declarationText,
  describeProgress,
  type Tool,
  type ToolResult,
} from "../../shared/catalog.ts";
import { isUnsafeInteger, quoteLongIntegers, restoreLongIntegers } from "../../shared/digits.ts";
import { type SaveOutput, saveNothing, saveOutput } from "../../shared/files/outputs.ts";
import { holds, type JsonObject, objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { printable } from "../../shared/text.ts";

type Execute = ToolDefinition["execute"];
type PiResult = Awaited<ReturnType<Execute>>;
type Send = (args: JsonObject) => Promise<ToolResult>;

interface Execution {
  id: string;
  signal: AbortSignal | undefined;
  onUpdate: Parameters<Execute>[3];
  context: ExtensionToolContext;
}

/** Pi's answer to a nested call when the conversation has no reply of the model's to hang it on. */
const NO_TURN = "No assistant message issued this call";

export function toPiResult({ fullOutputPath, ...output }: Output, details: JsonObject): PiResult {
  return {
    ...output,
    details: { ...details, ...(fullOutputPath && { fullOutputPath }) },
  } as PiResult;
}

/** Pi numbers a nested call after its parent. */
const parentOf = (id: string): string | undefined => /^(.+)\/\d+$/.exec(id)?.[1];

const looksLikeLongInteger = (value: unknown): boolean =>
  isUnsafeInteger(typeof value === "string" ? Number(value) : value);

function forModel(error: unknown, { name, server, tool }: NamedTool): unknown {
  if (error instanceof Unavailable)
    return new Error(`MCP tool "${server}/${tool.name}" is no longer available.`);
  if (error instanceof ToolChanged)
    return new Error(
      `${error.problem.summary}. Write the call again for this:\n${declarationText(name, error.tool)}`,
    );
  return error instanceof Failure ? new Error(`MCP server "${server}": ${error.message}`) : error;
}

/** Pi's side of a tool call: it says who is calling and what they saw, and gives Pi the result in Pi's shape. */
export class ModelCalls {
  readonly #manager: () => Calling & Servers & User;
  /** For tools that have changed since the model's turn began, what it wrote its calls for. */
  readonly #superseded = new Map<string, Tool>();
  /** Their arguments, with the digits that Pi's check of a nested call can't carry. */
  readonly #gatewayCalls = new Map<string, JsonObject>();
  /** The arguments of each running call, from before Pi converted them to the schema's types. */
  readonly #originals = new Map<string, JsonObject>();
  /** What the model must be told, by the id of the call that met it. */
  readonly #notes = new Map<string, string>();
  /** Apps' calls on their way through Pi's hooks. Each is known by a signal of its own. */
  readonly #detours = new WeakMap<AbortSignal, Send>();
  /** Only a tool's context can run Pi's hooks, so the last one is kept. */
  readonly #contexts = new WeakMap<Calling & Servers & User, ExtensionToolContext>();
  /** Some providers number their calls anew in each turn. */
  #turn = 0;

  constructor(manager: () => Calling & Servers & User) {
    this.#manager = manager;
  }

  beginTurn(): void {
    this.#turn++;
    this.#superseded.clear();
  }

  supersede({ name, tool }: NamedTool): void {
    if (!this.#superseded.has(name)) this.#superseded.set(name, tool);
  }

  beginCall(id: string, args: unknown): void {
    this.#originals.set(id, objectOr(args));
  }

  endCall(id: string): void {
    this.#originals.delete(id);
  }

  originalArguments(id: string): JsonObject | undefined {
    return this.#gatewayCalls.get(parentOf(id) ?? "") ?? this.#originals.get(id);
  }

  /** Pi's conversions round a string of digits, and make a rounded number look like an exact string. */
  #undoConversions(id: string, tool: Tool, args: JsonObject): JsonObject {
    const original = this.originalArguments(id);
    if (!original || !holds(args, looksLikeLongInteger)) return args;

    const parsed = withParsedValues(toParameters(tool.inputSchema), original);

    return objectOr(restoreLongIntegers(parsed, args));
  }

  async viaGateway<T>(id: string, args: JsonObject, work: () => Promise<T>): Promise<T> {
    this.#gatewayCalls.set(id, args);
    return work().finally(() => this.#gatewayCalls.delete(id));
  }

  /** The notes from a call and those nested in it. They go in its own result, since a script may drop what it gets. */
  takeNotes(id: string): string[] {
    const taken = [...this.#notes].filter(([key]) => key === id || key.startsWith(`${id}/`));
    for (const [key] of taken) this.#notes.delete(key);
    return taken.map(([, note]) => note);
  }

  #isInScript(id: string): boolean {
    const parent = parentOf(id);
    return parent !== undefined && !this.#gatewayCalls.has(parent);
  }

  saverFor(id: string): SaveOutput {
    return this.#isInScript(id) ? saveNothing : saveOutput;
  }

  async run(
    named: NamedTool,
    args: JsonObject,
    { id, signal, onUpdate, context }: Execution,
  ): Promise<PiResult> {
    const { name, server, tool } = named;
    const manager = this.#manager();
    const details = { server, tool: tool.name };
    const parent = parentOf(id);
    const caller: Caller = {
      kind: "model",
      ask: manager.ask,
      script: this.#isInScript(id) ? `${this.#turn} ${parent}` : undefined,
      signal,
      onProgress: (progress) =>
        onUpdate?.({ content: [{ type: "text", text: describeProgress(progress) }], details }),
      onNotice: (text) => context.ui.notify(printable(text), "info"),
      onRestart: (note) => this.#notes.set(id, note),
    };
    const request = {
      server,
      name: tool.name,
      args: this.#undoConversions(id, tool, args),
      seen: this.#superseded.get(name) ?? tool,
    };
    const detour = signal && this.#detours.get(signal);
    if (!detour) this.#contexts.set(manager, context);
    const result = await (detour?.(request.args) ?? manager.calls.call(request, caller)).catch(
      (error: unknown) => {
        throw forModel(error, named);
      },
    );
    // Scripts get the whole MCP result, uncut. A long id comes as a string, so they can send it back.
    const { _meta, ...structuredContent } = quoteLongIntegers(result);
    return toPiResult(
      {
        ...(await toolOutput(manager.store.getState(), named, result, this.saverFor(id))),
        structuredContent,
      },
      details,
    );
  }

  /** See `Hooks.around`. */
  async aroundHooks(name: string, args: JsonObject, send: Send): Promise<ToolResult | undefined> {
    const context = this.#contexts.get(this.#manager());
    if (!context?.tools.some((tool) => tool.name === name)) return undefined;
    const { signal } = new AbortController();
    let sent: Promise<ToolResult> | undefined;
    this.#detours.set(signal, (passed) => {
      sent = send(passed);
      return sent;
    });
    const { result } = await context.executeTool(name, args, { signal });
    if (sent) return sent;
    const refusal = joinText(result.content);
    if (refusal === NO_TURN) return undefined;
    throw new Error(refusal);
  }
}
