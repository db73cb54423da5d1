import type { ExtensionToolContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Caller } from "../../runtime/calls/caller.ts";
import { ToolChanged, ToolUnavailable } from "../../runtime/calls/calls.ts";
import type { ServerLookup, ToolCalling, UserChannel } from "../../runtime/interfaces.ts";
import type { NamedTool } from "../../runtime/tools/offer.ts";
import { parseJsonArguments, toParameters } from "../../runtime/tools/parameters.ts";
import { joinText, type ModelOutput, toToolOutput } from "../../runtime/tools/results.ts";
import {
  describeProgress,
  describeToolForModel,
  type Tool,
  type ToolResult,
} from "../../shared/catalog.ts";
import { type SaveOutput, saveNothing, saveOutput } from "../../shared/files/outputs.ts";
import { type JsonObject, objectOr, someNestedValue } from "../../shared/json.ts";
import {
  isUnsafeInteger,
  quoteLongIntegers,
  restoreLongIntegers,
} from "../../shared/long-integers.ts";
import { Failure } from "../../shared/problem.ts";
import { toPrintable } from "../../shared/text.ts";

type Execute = ToolDefinition["execute"];
type PiResult = Awaited<ReturnType<Execute>>;
type SendCall = (args: JsonObject) => Promise<ToolResult>;

interface Execution {
  id: string;
  signal: AbortSignal | undefined;
  onUpdate: Parameters<Execute>[3];
  context: ExtensionToolContext;
}

/** Pi's error for a nested call when the conversation has no assistant message yet. */
const NO_TURN_ERROR = "No assistant message issued this call";

export function toPiResult(
  { fullOutputPath, ...output }: ModelOutput,
  details: JsonObject,
): PiResult {
  return {
    ...output,
    details: { ...details, ...(fullOutputPath && { fullOutputPath }) },
  } as PiResult;
}

/** The id of a nested call is its parent's id with a number, such as `call_1/2`. */
const getParentCallId = (id: string): string | undefined => /^(.+)\/\d+$/.exec(id)?.[1];

const looksLikeLongInteger = (value: unknown): boolean =>
  isUnsafeInteger(typeof value === "string" ? Number(value) : value);

function toModelError(error: unknown, { name, server, tool }: NamedTool): unknown {
  if (error instanceof ToolUnavailable)
    return new Error(`MCP tool "${server}/${tool.name}" is no longer available.`);
  if (error instanceof ToolChanged)
    return new Error(
      `${error.problem.summary}. Write the call again for this:\n${describeToolForModel(name, error.tool)}`,
    );

  return error instanceof Failure ? new Error(`MCP server "${server}": ${error.message}`) : error;
}

/** Runs the model's tool calls through the manager, and converts their results to Pi's format. */
export class ModelCalls {
  readonly #manager: () => ToolCalling & ServerLookup & UserChannel;
  /** For each tool that changed during this turn, the version that the model saw when it wrote its calls. */
  readonly #previousVersions = new Map<string, Tool>();
  /** The exact arguments of each running gateway call. Pi gets a copy whose long integers are rounded. */
  readonly #gatewayCalls = new Map<string, JsonObject>();
  /** The arguments of each running call, from before Pi converted them to the schema's types. */
  readonly #originalArguments = new Map<string, JsonObject>();
  /** Notes for the model, such as that a server restarted, by the id of the call that caused each one. */
  readonly #notes = new Map<string, string>();
  /** Calls from apps that are passing through Pi's hooks. Each has its own abort signal, which identifies it. */
  readonly #appCallSenders = new WeakMap<AbortSignal, SendCall>();
  /** Only a tool's context can run Pi's hooks, so the last one is kept. */
  readonly #lastContexts = new WeakMap<
    ToolCalling & ServerLookup & UserChannel,
    ExtensionToolContext
  >();
  /** Some providers reuse call ids in each turn, so an id alone does not identify a script. */
  #turn = 0;

  constructor(manager: () => ToolCalling & ServerLookup & UserChannel) {
    this.#manager = manager;
  }

  beginTurn(): void {
    this.#turn++;
    this.#previousVersions.clear();
  }

  /** Remembers the old version of a tool that has just changed or been removed. */
  rememberOldVersion({ name, tool }: NamedTool): void {
    if (!this.#previousVersions.has(name)) this.#previousVersions.set(name, tool);
  }

  beginCall(id: string, args: unknown): void {
    this.#originalArguments.set(id, objectOr(args));
  }

  endCall(id: string): void {
    this.#originalArguments.delete(id);
  }

  originalArguments(id: string): JsonObject | undefined {
    return this.#gatewayCalls.get(getParentCallId(id) ?? "") ?? this.#originalArguments.get(id);
  }

  /**
   * Pi converts arguments to the schema's types, which damages long integers. A string of digits becomes a rounded
   * number, and a rounded number becomes a string that looks exact. This restores what the model sent.
   */
  #undoConversions(id: string, tool: Tool, args: JsonObject): JsonObject {
    const original = this.originalArguments(id);
    if (!original || !someNestedValue(args, looksLikeLongInteger)) return args;

    const parsed = parseJsonArguments(toParameters(tool.inputSchema), original);

    return objectOr(restoreLongIntegers(parsed, args));
  }

  async trackGatewayCall<T>(id: string, args: JsonObject, work: () => Promise<T>): Promise<T> {
    this.#gatewayCalls.set(id, args);
    return work().finally(() => this.#gatewayCalls.delete(id));
  }

  /**
   * Removes and returns the notes of a call and of its nested calls. They are added to the outer call's result,
   * because a script may discard the results of the calls that it makes.
   */
  takeNotes(id: string): string[] {
    const notes = [...this.#notes].filter(([key]) => key === id || key.startsWith(`${id}/`));
    for (const [key] of notes) this.#notes.delete(key);
    return notes.map(([, note]) => note);
  }

  #isInScript(id: string): boolean {
    const parent = getParentCallId(id);
    return parent !== undefined && !this.#gatewayCalls.has(parent);
  }

  /** A script gets the whole result, so nothing needs to be saved to a file for it. */
  chooseOutputSaver(id: string): SaveOutput {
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
    const parent = getParentCallId(id);

    const caller: Caller = {
      kind: "model",
      ask: manager.ask,
      script: this.#isInScript(id) ? `${this.#turn} ${parent}` : undefined,
      signal,
      onProgress: (progress) =>
        onUpdate?.({ content: [{ type: "text", text: describeProgress(progress) }], details }),
      onNotice: (text) => context.ui.notify(toPrintable(text), "info"),
      onRestart: (note) => this.#notes.set(id, note),
    };
    const request = {
      server,
      name: tool.name,
      args: this.#undoConversions(id, tool, args),
      seen: this.#previousVersions.get(name) ?? tool,
    };

    const sendAppCall = signal && this.#appCallSenders.get(signal);
    if (!sendAppCall) this.#lastContexts.set(manager, context);

    const pendingResult = sendAppCall?.(request.args) ?? manager.calls.call(request, caller);
    const result = await pendingResult.catch((error: unknown) => {
      throw toModelError(error, named);
    });

    // Scripts get the whole MCP result. A long integer becomes a string, so a script can send it back unchanged.
    const { _meta, ...structuredContent } = quoteLongIntegers(result);
    const output = await toToolOutput(
      manager.store.getState(),
      named,
      result,
      this.chooseOutputSaver(id),
    );

    return toPiResult({ ...output, structuredContent }, details);
  }

  /**
   * Passes an app's call through Pi's hooks, so that other extensions can change or block it. Returns undefined if
   * Pi can't run its hooks now. See `Hooks.around`.
   */
  async sendThroughHooks(
    name: string,
    args: JsonObject,
    send: SendCall,
  ): Promise<ToolResult | undefined> {
    const context = this.#lastContexts.get(this.#manager());
    if (!context?.tools.some((tool) => tool.name === name)) return undefined;

    const { signal } = new AbortController();
    let sent: Promise<ToolResult> | undefined;
    this.#appCallSenders.set(signal, (finalArgs) => {
      sent = send(finalArgs);
      return sent;
    });

    const { result } = await context.executeTool(name, args, { signal });
    if (sent) return sent;

    const refusal = joinText(result.content);
    if (refusal === NO_TURN_ERROR) return undefined;
    throw new Error(refusal);
  }
}
