import { setTimeout as sleep } from "node:timers/promises";
import {
  CLIENT_CAPABILITIES_META_KEY,
  Client,
  LOG_LEVEL_META_KEY,
  type RequestOptions,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { STATELESS_REVISION } from "../../config/schema.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { answerQuestions, sendUntilComplete } from "./input-requests.ts";
import {
  ANY_RESULT,
  CLIENT_INFO,
  NO_VALIDATION,
  type Requester,
  type Session,
  type SessionHooks,
  TASKS_EXTENSION,
} from "./session.ts";
import { type TransportAdapter, Wire } from "./wire.ts";

const RESUBSCRIBE_DELAYS_MS = [1000, 5000, 30_000];

/** A result that passes the SDK's validation for every method. */
const BLANK_RESULT = {
  resultType: "complete",
  ttlMs: 0,
  cacheScope: "private",
  completion: { values: [] },
  ...Object.fromEntries(
    ["content", "contents", "messages", "prompts", "resources", "resourceTemplates", "tools"].map(
      (list) => [list, []],
    ),
  ),
};

/**
 * The SDK rejects a whole result for one invalid tool or content block. So the real result travels
 * inside a blank one, and `LenientClient` takes it out again.
 */
function wrapResult({ resultType, ...result }: JsonObject): JsonObject {
  // Results of earlier revisions have no type, and are complete.
  const isComplete = (resultType ?? "complete") === "complete";
  if (result.supportedVersions) return { ...result, resultType: "complete" };

  const wrapped = isComplete ? result : { ...result, resultType };

  return { ...BLANK_RESULT, _meta: result._meta, wrapped };
}

/**
 * We need the SDK's `callTool` and `listTools`, which copy parameters into HTTP headers. Both call
 * `request`, so this override gives them the unwrapped result.
 */
class LenientClient extends Client {
  override async request(
    request: { method: string; params?: JsonObject },
    ...schemaAndOptions: unknown[]
  ): Promise<never> {
    const { method, params = {} } = request;
    const { cursor, ...paramsWithoutCursor } = params;
    const sent = { method, params: cursor === "" ? paramsWithoutCursor : params };
    const answer = await super.request(sent, ANY_RESULT, schemaAndOptions.at(-1) as RequestOptions);
    const result = objectOr(answer.wrapped ?? answer);
    if (method !== "tools/list") return result as never;

    return { ...result, tools: arrayOr(result.tools).map(objectOr) } as never;
  }
}

/** We follow a task for any caller, so the extension is always declared. */
const addTasksExtension = (capabilities: JsonObject): JsonObject => ({
  ...capabilities,
  extensions: { ...objectOr(capabilities.extensions), [TASKS_EXTENSION]: {} },
});

/**
 * Opens a session on the stateless revision, which has `server/discover` in place of `initialize`.
 */
export async function openStateless(
  adapter: TransportAdapter,
  ownersHooks: SessionHooks,
): Promise<Session> {
  const hooks = { ...ownersHooks, capabilities: addTasksExtension(ownersHooks.capabilities) };
  const client = new LenientClient(CLIENT_INFO, {
    capabilities: hooks.capabilities,
    jsonSchemaValidator: NO_VALIDATION,
    versionNegotiation: { mode: { pin: STATELESS_REVISION } },
    // Without a logger the SDK writes to the console, which would damage our screen.
    logger: {},
  });

  client.fallbackNotificationHandler = async ({ method, params }) =>
    hooks.onNotification(method, objectOr(params));

  const wire = new Wire(adapter, hooks, wrapResult);

  await client.connect(wire as Transport, {
    timeout: LONGEST_TIMER_MS,
  });

  const closed = new AbortController();

  const session: Session = {
    capabilities: objectOr(client.getServerCapabilities()),
    protocol: STATELESS_REVISION,
    instructions: client.getInstructions(),
    version: client.getServerVersion()?.version,
    request: createRequestSender(client, hooks, closed.signal),
    answerQuestions: (questions, options) => answerQuestions(questions, hooks, options),
    close: () => wire.close(),
  };

  client.onclose = () => {
    closed.abort();
    hooks.onClose();
  };

  followListChanges(client, hooks, closed.signal).catch(() => {});

  return session;
}

/**
 * Takes requests in the form of the earlier revisions, and sends what this revision has for each.
 */
function createRequestSender(
  client: LenientClient,
  hooks: SessionHooks,
  closed: AbortSignal,
): Session["request"] {
  const hasLogging = Boolean(client.getServerCapabilities()?.logging);
  let logLevel: unknown = "info";
  const inputSchemas = new Map<unknown, unknown>();
  const subscriptions = new Map<string, { close(): Promise<void> }>();

  async function setSubscribed(uri: string, isSubscribed: boolean): Promise<JsonObject> {
    await subscriptions.get(uri)?.close();
    subscriptions.delete(uri);

    if (isSubscribed) {
      const subscription = await client.listen(
        { resourceSubscriptions: [uri] },
        { signal: closed },
      );

      subscriptions.set(uri, subscription);
    }

    return {};
  }

  async function listTools(params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    // Given any cursor, the SDK reads one page, and drops tools that declare invalid headers.
    const page = await client.listTools({ cursor: "", ...params }, options);

    for (const tool of arrayOr(page.tools).map(objectOr))
      inputSchemas.set(tool.name, tool.inputSchema);

    return page;
  }

  function callTool(params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const inputSchema = inputSchemas.get(params.name) ?? {};
    const toolDefinition = { name: params.name, inputSchema } as Tool;

    return client.callTool(params as { name: string }, { ...options, toolDefinition });
  }

  function send(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    if (method === "tools/call") return callTool(params, options);
    if (method === "tools/list") return listTools(params, options);

    return client.request(
      { method: method === "ping" ? "server/discover" : method, params },
      options,
    );
  }

  return async (method, params, callerOptions) => {
    if (method === "resources/subscribe") return setSubscribed(String(params.uri), true);
    if (method === "resources/unsubscribe") return setSubscribed(String(params.uri), false);

    if (method === "logging/setLevel") {
      logLevel = params.level;
      return {};
    }

    const { signal, onProgress, requester } = callerOptions;
    const options = { signal, onprogress: onProgress, timeout: LONGEST_TIMER_MS };
    const _meta = {
      ...objectOr(params._meta),
      ...(hasLogging && { [LOG_LEVEL_META_KEY]: logLevel }),
      ...(requester && { [CLIENT_CAPABILITIES_META_KEY]: narrowCapabilities(hooks, requester) }),
    };

    return sendUntilComplete(
      (answers) => send(method, { ...params, ...answers, _meta }, options),
      hooks,
      callerOptions,
    );
  };
}

/** Clients that share a server differ in what they can answer. Roots may come from the server's entry. */
function narrowCapabilities({ capabilities }: SessionHooks, requester: Requester): JsonObject {
  const { elicitation, sampling, ...others } = capabilities;

  return {
    ...others,
    elicitation: elicitation && requester.capabilities.elicitation,
    sampling: sampling && requester.capabilities.sampling,
  };
}

/** List changes come only on a subscription. It is reopened unless it ends quickly three times. */
async function followListChanges(
  client: Client,
  hooks: SessionHooks,
  signal: AbortSignal,
): Promise<void> {
  const { tools, prompts } = client.getServerCapabilities() ?? {};
  if (!tools?.listChanged && !prompts?.listChanged) return;

  for (let quickEnds = 0; quickEnds < RESUBSCRIBE_DELAYS_MS.length; quickEnds++) {
    const openedAt = Date.now();

    const filter = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
    };

    const subscription = await client.listen(filter, { signal }).catch(() => undefined);

    // A change may have come while there was no subscription.
    if (subscription && quickEnds > 0) hooks.onNotification("notifications/tools/list_changed", {});
    await subscription?.closed;
    if (Date.now() - openedAt > 30_000) quickEnds = 0;
    await sleep(RESUBSCRIBE_DELAYS_MS[quickEnds], undefined, { signal, ref: false });
  }
}
