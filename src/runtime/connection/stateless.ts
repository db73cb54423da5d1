import { setTimeout as sleep } from "node:timers/promises";
import {
  Client,
  LOG_LEVEL_META_KEY,
  type RequestOptions,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import type { Transport as SdkTransport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { STATELESS_REVISION } from "../../config/schema.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { markExactNumbers } from "./form-answers.ts";
import { readLimitedText } from "./http-body.ts";
import { type Fetch, throwIfRefused } from "./http-fetch.ts";
import { StreamGuard } from "./http-streams.ts";
import { messagesIn } from "./repair.ts";
import {
  ANY_RESULT,
  CLIENT_INFO,
  NO_VALIDATION,
  type Session,
  type SessionHooks,
} from "./session.ts";
import { type Carrier, Wire } from "./wire.ts";

const SERVER_REQUESTS = {
  roots: "roots/list",
  elicitation: "elicitation/create",
  sampling: "sampling/createMessage",
} as const;
/** These never carry a protocol error. */
const HTTP_ONLY_STATUSES = [401, 403, 408, 429];
const RELISTEN_MS = [1000, 5000, 30_000];

/** Passes the client's check of any method's result. */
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

/** The client rejects a whole result for one odd tool or block, so each travels inside a blank one. */
function wrapped({ resultType, ...result }: JsonObject): JsonObject {
  // Results of earlier revisions have no type, and are complete.
  const type = resultType ?? "complete";
  return type !== "complete" || result.supportedVersions
    ? { ...result, resultType: type }
    : { ...BLANK_RESULT, _meta: result._meta, wrapped: result };
}

/** The client's helpers mirror parameters into headers for us. This gives them, and us, the unwrapped result. */
class LenientClient extends Client {
  override async request(
    request: { method: string; params?: JsonObject },
    ...rest: unknown[]
  ): Promise<never> {
    const { method, params = {} } = request;
    const { cursor, ...others } = params;
    const sent = { method, params: cursor === "" ? others : params };
    const answer = await super.request(sent, ANY_RESULT, rest.at(-1) as RequestOptions);
    const result = objectOr(answer.wrapped ?? answer);
    return (
      method === "tools/list" ? { ...result, tools: arrayOr(result.tools).map(objectOr) } : result
    ) as never;
  }
}

/** We and the client each read a 4xx body whole, to find the protocol error in it. */
async function limitErrorBody(response: Response): Promise<Response> {
  const { status, body } = response;
  const isReadWhole = status >= 400 && status < 500 && !HTTP_ONLY_STATUSES.includes(status);
  if (!isReadWhole || !body) return response;

  return new Response(await readLimitedText(body.getReader()), response);
}

export function statelessHttpTransport(url: string, authorized: Fetch): Carrier {
  const streams = new StreamGuard();
  const fetch = streams.wrap(async (address, init) => {
    const response = await limitErrorBody(await authorized(address, init));
    // On this revision a protocol error comes with a status of its own, such as 404 for an unknown method.
    const { status } = response;
    const mayBeAnswer =
      init?.method === "POST" &&
      status > 400 &&
      status < 500 &&
      !HTTP_ONLY_STATUSES.includes(status);
    const [answer] = mayBeAnswer ? messagesIn(await response.clone().text()) : [];
    if (answer?.error && answer.id) return Response.json(answer);
    // The client reads a 400 itself, as that may ask for another revision.
    if (status !== 400) await throwIfRefused(response, init);
    return response;
  });
  return streams.guard(new StreamableHTTPClientTransport(new URL(url), { fetch }) as SdkTransport);
}

/** Opens a session on the stateless revision, which has `server/discover` in place of `initialize`. */
export async function openStateless(carrier: Carrier, hooks: SessionHooks): Promise<Session> {
  const client = new LenientClient(CLIENT_INFO, {
    capabilities: hooks.capabilities,
    jsonSchemaValidator: NO_VALIDATION,
    versionNegotiation: { mode: { pin: STATELESS_REVISION } },
    // Without one it writes to the console, over the screen.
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
  const wire = new Wire(carrier, hooks, wrapped);
  await client.connect(wire as Transport, {
    timeout: LONGEST_TIMER_MS,
  });

  const capabilities = objectOr(client.getServerCapabilities());
  const schemas = new Map<unknown, unknown>();
  const subscriptions = new Map<string, { close(): Promise<void> }>();
  const closed = new AbortController();
  const session: Session = {
    capabilities,
    protocol: STATELESS_REVISION,
    instructions: client.getInstructions(),
    version: client.getServerVersion()?.version,
    async request(method, given, { signal, onProgress }) {
      const options = { signal, onprogress: onProgress, timeout: LONGEST_TIMER_MS };
      const params = capabilities.logging
        ? { ...given, _meta: { [LOG_LEVEL_META_KEY]: "info" } }
        : given;
      if (method === "tools/call") {
        const toolDefinition = {
          name: given.name,
          inputSchema: schemas.get(given.name) ?? {},
        } as Tool;
        return client.callTool(params as { name: string }, { ...options, toolDefinition });
      }
      if (/^resources\/(?:un)?subscribe$/.test(method)) {
        const uri = String(given.uri);
        await subscriptions.get(uri)?.close();
        subscriptions.delete(uri);
        if (method === "resources/subscribe")
          subscriptions.set(
            uri,
            await client.listen({ resourceSubscriptions: [uri] }, { signal: closed.signal }),
          );
        return {};
      }
      if (method !== "tools/list")
        return client.request(
          { method: method === "ping" ? "server/discover" : method, params },
          options,
        );
      // With a cursor, even an empty one, it reads one page and drops tools whose header declarations are invalid.
      const page = await client.listTools({ cursor: "", ...params }, options);
      for (const tool of arrayOr(page.tools).map(objectOr))
        schemas.set(tool.name, tool.inputSchema);
      return page;
    },
    close: () => wire.close(),
  };
  client.onclose = () => {
    closed.abort();
    hooks.onClose();
  };
  followChanges(client, hooks, closed.signal).catch(() => {});
  return session;
}

/** List changes come only on a subscription, which is reopened when it ends. */
async function followChanges(
  client: Client,
  hooks: SessionHooks,
  signal: AbortSignal,
): Promise<void> {
  const { tools, prompts } = client.getServerCapabilities() ?? {};
  if (!tools?.listChanged && !prompts?.listChanged) return;
  for (let ends = 0; ends < RELISTEN_MS.length; ends++) {
    const openedAt = Date.now();
    const filter = {
      toolsListChanged: tools?.listChanged,
      promptsListChanged: prompts?.listChanged,
    };
    const subscription = await client.listen(filter, { signal }).catch(() => undefined);
    // A change may have come while there was no subscription.
    if (subscription && ends > 0) hooks.onNotification("notifications/tools/list_changed", {});
    await subscription?.closed;
    if (Date.now() - openedAt > 30_000) ends = 0;
    await sleep(RELISTEN_MS[ends], undefined, { signal, ref: false });
  }
}
