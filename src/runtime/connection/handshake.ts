import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { objectOr } from "../../shared/json.ts";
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
  roots: ListRootsRequestSchema,
  elicitation: ElicitRequestSchema,
  sampling: CreateMessageRequestSchema,
};

/** Opens a session on a revision that starts with `initialize`. Nearly every server uses one. */
export async function openWithHandshake(
  adapter: TransportAdapter,
  hooks: SessionHooks,
): Promise<Session> {
  const client = new Client(CLIENT_INFO, {
    capabilities: hooks.capabilities,
    jsonSchemaValidator: NO_VALIDATION,
  });

  for (const [capability, schema] of Object.entries(SERVER_REQUESTS)) {
    if (!hooks.capabilities[capability]) continue;

    client.setRequestHandler(schema, async ({ method, params }, { signal }) => {
      const answer = await hooks.onRequest(method, objectOr(params), signal);
      return markExactNumbers(objectOr(params), answer);
    });
  }

  client.fallbackNotificationHandler = async ({ method, params }) =>
    hooks.onNotification(method, objectOr(params));

  const wire = new Wire(adapter, hooks);

  // The SDK's timeouts are turned off, because ours in `Deadlines` can be paused.
  await client.connect(wire, { timeout: LONGEST_TIMER_MS });

  const session: Session = {
    protocol: wire.protocol,
    capabilities: objectOr(client.getServerCapabilities()),
    instructions: client.getInstructions(),
    version: client.getServerVersion()?.version,
    request: (method, params, { signal, onProgress }) =>
      client.request({ method, params }, ANY_RESULT, {
        signal,
        onprogress: onProgress,
        timeout: LONGEST_TIMER_MS,
      }),
    notifyRootsChanged: () => client.sendRootsListChanged(),
    close: () => wire.close(),
  };

  client.onclose = () => hooks.onClose();

  return session;
}
