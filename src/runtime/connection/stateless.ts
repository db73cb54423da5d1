import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  LOG_LEVEL_META_KEY,
  type RequestOptions,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { STATELESS_REVISION } from "../../config/schema.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { markExactNumbers } from "./form-answers.ts";
import {
  ANY_RESULT,
  CLIENT_INFO,
  NO_VALIDATION,
  type Session,
  type SessionHooks,
} from "./session.ts";
import { type TransportAdapter, Wire } from "./wire.ts";

const SERVER_REQUESTS = {
  roots: "roots/list",
  elicitation: "elicitation/create",
  sampling: "sampling/createMessage",
} as const;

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
  const type = resultType ?? "complete";
  if (type !== "complete" || result.supportedVersions) return { ...result, resultType: type };

  return { ...BLANK_RESULT, _meta: result._meta, wrapped: result };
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

/**
 * Opens a session on the stateless revision, which has `server/discover` in place of `initialize`.
 */
export async function openStateless(
  adapter: TransportAdapter,
  hooks: SessionHooks,
): Promise<Session> {
  const client = new LenientClient(CLIENT_INFO, {
    capabilities: hooks.capabilities,
    jsonSchemaValidator: NO_VALIDATION,
    versionNegotiation: { mode: { pin: STATELESS_REVISION } },
    // Without a logger the SDK writes to the console, which would damage our screen.
    logger: {},
  });

  for (const [capability, method] of Object.entries(SERVER_REQUESTS)) {
    if (!hooks.capabilities[capability]) continue;

    client.setRequestHandler(method, async ({ params }, { mcpReq }) => {
      const answer = await hooks.onRequest(method, objectOr(params), mcpReq.signal);
      return markExactNumbers(objectOr(params), answer) as never;
    });
  }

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
    request: createRequestSender(client, closed.signal),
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
function createRequestSender(client: LenientClient, closed: AbortSignal): Session["request"] {
  const hasLogging = Boolean(client.getServerCapabilities()?.logging);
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

  return async (method, callerParams, { signal, onProgress }) => {
    const options = { signal, onprogress: onProgress, timeout: LONGEST_TIMER_MS };

    const params = hasLogging
      ? { ...callerParams, _meta: { [LOG_LEVEL_META_KEY]: "info" } }
      : callerParams;

    if (method === "tools/call") return callTool(params, options);
    if (method === "tools/list") return listTools(params, options);
    if (method === "resources/subscribe") return setSubscribed(String(callerParams.uri), true);
    if (method === "resources/unsubscribe") return setSubscribed(String(callerParams.uri), false);
    if (method === "ping") return client.request({ method: "server/discover", params }, options);

    return client.request({ method, params }, options);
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
