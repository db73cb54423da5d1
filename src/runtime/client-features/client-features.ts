import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { Settings } from "../../config/schema.ts";
import type { Roots, ServerConfig } from "../../config/server.ts";
import { joinSignals } from "../../shared/abort.ts";
import type { Ask } from "../../shared/dialog.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import type { QuestionOrigin } from "../connection/session.ts";
import type { Host } from "../host.ts";

export const APPS_EXTENSION = "io.modelcontextprotocol/ui";
export const APPS = { [APPS_EXTENSION]: { mimeTypes: ["text/html;profile=mcp-app"] } };

const INTERACTIVE = { roots: {}, elicitation: { form: {}, url: {} } };

/** The default capabilities of the shell, the manager and interactive Pi, in that order. */
export const USUAL_CAPABILITIES: JsonObject[] = [
  { roots: {} },
  { ...INTERACTIVE, extensions: APPS },
  { ...INTERACTIVE, sampling: {}, extensions: APPS },
];

/** Adjusts a host's capabilities for a server with these roots. */
export function withRoots(capabilities: JsonObject, { kind }: Roots): JsonObject {
  const { roots: _roots, ...others } = capabilities;

  if (kind === "host") return capabilities;

  return kind === "listed" ? { roots: {}, ...others } : others;
}

export function toRootsResult(folders: string[]): JsonObject {
  return {
    roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) })),
  };
}

function queueQuestions(ask: Ask, closing: AbortSignal): Ask {
  let queue: Promise<unknown> = Promise.resolve();

  return (dialog, callerSignal) => {
    const { signal, release } = joinSignals([callerSignal, closing]);
    const answer = queue.then(() => (signal.aborted ? undefined : ask(dialog, signal)));

    queue = answer.then(release, release);

    return answer;
  };
}

/** Under `serve`, a server is offered only what the real client can do. */
function pickRelayedCapabilities(
  { roots, elicitation, sampling, extensions }: JsonObject,
  settings: Settings,
): JsonObject {
  const capabilities: JsonObject = {};

  // Never invent roots: the filesystem server would use them in place of its own arguments.
  if (roots) capabilities.roots = roots;
  if (elicitation && settings.elicitation !== false) capabilities.elicitation = elicitation;
  if (sampling && settings.sampling !== false) capabilities.sampling = sampling;

  const apps = objectOr(extensions)[APPS_EXTENSION];
  if (apps && settings.apps !== false) capabilities.extensions = { [APPS_EXTENSION]: apps };

  return capabilities;
}

/** Answers the requests that a server may send to its client: roots, elicitation and sampling. */
export class ClientFeatures {
  /** The host's `ask`, one question at a time, in the order they came. */
  readonly ask: Ask | undefined;
  readonly #host: Host;

  constructor(host: Host, closing: AbortSignal) {
    this.#host = host;
    this.ask = host.ask ? queueQuestions(host.ask, closing) : undefined;
  }

  capabilities(config: ServerConfig, settings: Settings, roots: Roots): JsonObject {
    return withRoots(this.#offeredByHost(config, settings), roots);
  }

  #offeredByHost(config: ServerConfig, settings: Settings): JsonObject {
    const { relay, pickModel } = this.#host;
    if (relay) return pickRelayedCapabilities(relay.capabilities ?? {}, settings);

    const canSample = pickModel && (this.ask || config.samplingAutoApprove);
    const capabilities: JsonObject = { roots: {} };

    if (this.ask && settings.elicitation !== false)
      capabilities.elicitation = { form: {}, url: {} };
    if (canSample && settings.sampling !== false) capabilities.sampling = {};
    if (this.ask && settings.apps !== false) capabilities.extensions = APPS;

    return capabilities;
  }

  async answer(
    server: string,
    config: ServerConfig,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
    origin: QuestionOrigin | undefined,
  ): Promise<JsonObject> {
    const { places, pickModel, relay } = this.#host;
    if (relay) return relay.request(server, method, params, signal, origin);
    if (method === "roots/list") return toRootsResult([places.cwd]);

    if (method === "elicitation/create" && this.ask) {
      const { elicit } = await import("./elicitation.ts");
      return elicit(this.#host, this.ask, server, params, signal);
    }

    const canApprove = this.ask || config.samplingAutoApprove;
    if (method === "sampling/createMessage" && pickModel && canApprove) {
      const { sample } = await import("./sampling.ts");
      const ask = config.samplingAutoApprove ? undefined : this.ask;

      return sample(params, { server, pickModel, ask, signal });
    }

    throw new Error(`${method} needs a user, and there is none`);
  }
}
