import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import type { Settings } from "../../config/schema.ts";
import type { Roots, ServerConfig } from "../../config/server.ts";
import type { Ask } from "../../shared/dialog.ts";
import type { JsonObject } from "../../shared/json.ts";
import type { Host } from "../host.ts";

const APPS = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };

const ASKING = { roots: {}, elicitation: { form: {}, url: {} } };

/** What the shell, the manager and interactive Pi offer by default. */
export const USUAL_CAPABILITIES: JsonObject[] = [
  { roots: {} },
  { ...ASKING, extensions: APPS },
  { ...ASKING, sampling: {}, extensions: APPS },
];

/** A host's capabilities, as they are for a server with these roots. */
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

/** What servers may ask of us: roots, elicitation and sampling. */
export class ClientFeatures {
  /** The host's `ask`, one question at a time, in the order they came. */
  readonly ask: Ask | undefined;
  readonly #host: Host;

  constructor(host: Host, closing: AbortSignal) {
    this.#host = host;
    const { ask } = host;
    let queue: Promise<unknown> = Promise.resolve();
    this.ask =
      ask &&
      ((dialog, signal) => {
        const either = signal ? AbortSignal.any([signal, closing]) : closing;
        const answer = queue.then(() => (either.aborted ? undefined : ask(dialog, either)));
        queue = answer.catch(() => {});
        return answer;
      });
  }

  capabilities(config: ServerConfig, settings: Settings, roots: Roots): JsonObject {
    return withRoots(this.#offeredByHost(config, settings), roots);
  }

  #offeredByHost(config: ServerConfig, settings: Settings): JsonObject {
    const { roots, elicitation, sampling } = this.#host.relay?.capabilities ?? {};
    if (this.#host.relay)
      return {
        // The filesystem server takes roots in place of its arguments, so none are made up.
        ...(roots ? { roots } : {}),
        ...(elicitation && settings.elicitation !== false ? { elicitation } : {}),
        ...(sampling && settings.sampling !== false ? { sampling } : {}),
      };
    const canSample =
      this.#host.pickModel &&
      settings.sampling !== false &&
      (this.ask || config.samplingAutoApprove);
    return {
      roots: {},
      ...(this.ask && settings.elicitation !== false ? { elicitation: { form: {}, url: {} } } : {}),
      ...(canSample ? { sampling: {} } : {}),
      ...(this.ask && settings.apps !== false ? { extensions: APPS } : {}),
    };
  }

  async answer(
    server: string,
    config: ServerConfig,
    method: string,
    params: JsonObject,
    signal: AbortSignal,
  ): Promise<JsonObject> {
    const { places, pickModel, relay } = this.#host;
    if (relay) return relay.request(server, method, params, signal);
    if (method === "roots/list") return toRootsResult([places.cwd]);
    if (method === "elicitation/create" && this.ask) {
      return (await import("./elicitation.ts")).elicit(
        this.#host,
        this.ask,
        server,
        params,
        signal,
      );
    }
    if (
      method === "sampling/createMessage" &&
      pickModel &&
      (this.ask || config.samplingAutoApprove)
    ) {
      const ask = config.samplingAutoApprove ? undefined : this.ask;
      return (await import("./sampling.ts")).sample(params, { server, pickModel, ask, signal });
    }
    throw new Error(`${method} needs a user, and there is none`);
  }
}
