import { once } from "node:events";
import { requireKnownClient } from "../../clients/connect/client-file.ts";
import { ServedClientRules } from "../../clients/connect/served-rules.ts";
import { restoreShellEnvironment } from "../../clients/connect/shell-environment.ts";
import type { Definition } from "../../config/server.ts";
import { leadsToServe } from "../../config/written-entry.ts";
import { APPS } from "../../runtime/client-features/client-features.ts";
import type { Host } from "../../runtime/host.ts";
import type { Manager } from "../../runtime/manager.ts";
import { findPlaces } from "../../shared/files/places.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { Endpoint } from "../serve/endpoint.ts";
import { Hub } from "../serve/hub.ts";
import { QuestionRouter } from "../serve/question-router.ts";
import { ClientStdio } from "../serve/stdio-transport.ts";
import { print, warn } from "./output.ts";
import { type GlobalOptions, withManager } from "./run.ts";
import { serveInClientsProject } from "./serve-project.ts";

interface Options extends GlobalOptions {
  direct?: boolean;
  mcpJson: boolean;
  client?: string;
  http?: boolean;
  port?: string;
}

/** Our servers inherit this. If one of them starts `serve` again, that copy offers no servers, which ends the loop. */
const SERVING_VARIABLE = "MCP_MANAGER_SERVING";
const INHERITED_SERVING_VALUE = process.env[SERVING_VARIABLE];

function createServingHost(
  relay: QuestionRouter,
  { mcpJson, client, direct }: Options,
  isOwnAddress: (url: string) => boolean,
): Partial<Host> {
  const { agentDir } = findPlaces(process.cwd(), process.env);
  const isNested = INHERITED_SERVING_VALUE === agentDir;
  process.env[SERVING_VARIABLE] = agentDir;

  const omits = (server: Definition): boolean =>
    isNested || leadsToServe(server, isOwnAddress) || (!mcpJson && server.origin.source.isTeamFile);

  return {
    name: "a served client",
    relay,
    omits,
    ...(client && { rules: new ServedClientRules(requireKnownClient(client), direct === true) }),
  };
}

function createHub(manager: Manager, router: QuestionRouter, options: Options): Hub {
  const { direct, http, client } = options;

  return new Hub(manager, router, {
    isAllDirect: direct === true,
    isShared: http === true,
    clientId: client,
  });
}

/** They are in `initialize`, or, in the stateless revision of MCP, in the `_meta` of each request. */
function readClientCapabilities({ params }: JsonObject): JsonObject {
  const { capabilities, _meta } = objectOr(params);

  return objectOr(capabilities ?? objectOr(_meta)["io.modelcontextprotocol/clientCapabilities"]);
}

async function runStdioServer(options: Options): Promise<void> {
  if (process.stdin.isTTY)
    warn("This is for an MCP client to start: see `mcp-manager connect`. Ctrl+C ends it.");

  const transport = new ClientStdio();

  // Servers are offered only what the client can do, so nothing starts before its first message.
  const opening = await transport.firstRequest;
  if (!opening) return;

  const router = new QuestionRouter(readClientCapabilities(opening));

  await serveInClientsProject({
    transport,
    router,
    isStateless: opening.method !== "initialize",
    withHub: (work) =>
      withManager(
        options,
        (manager) => work(manager, createHub(manager, router, options)),
        createServingHost(router, options, () => false),
      ),
  });
}

async function runHttpServer(options: Options): Promise<void> {
  const port = Number(options.port ?? 0);
  if (!/^\d{1,5}$/.test(options.port ?? "0") || port > 65_535)
    throw new UsageFailure("--port takes a number up to 65535", "Leave it out for any free port.");

  const [{ listen }, { createHttpHandler }, { serveToken, tokenPath }] = await Promise.all([
    import("../serve/http.ts"),
    import("../serve/sessions.ts"),
    import("../serve/token.ts"),
  ]);

  // Roots belong to one client, so servers that several clients share get none.
  const router = new QuestionRouter({
    elicitation: { form: {}, url: {} },
    sampling: {},
    extensions: APPS,
  });
  const isOwnAddress = (url: string): boolean =>
    new RegExp(`^http://(?:127\\.0\\.0\\.1|localhost):${port}/`).test(url);

  const serve = async (manager: Manager): Promise<void> => {
    const token = await serveToken(manager.places);
    const endpoint = new Endpoint(createHub(manager, router, options), router);

    manager.start("lazy");
    print(await listen(port, token, createHttpHandler(endpoint)));
    warn(
      `Clients send the token in ${tokenPath(manager.places)}, as "Authorization: Bearer TOKEN". Ctrl+C stops it.`,
    );
    await once(manager.closing, "abort");
  };

  await withManager(options, serve, createServingHost(router, options, isOwnAddress));
}

export function serve(options: Options): Promise<void> {
  if (options.port !== undefined && !options.http)
    throw new UsageFailure("--port works only with --http", "Add --http, or leave --port out.");

  restoreShellEnvironment(process.env);

  return options.http ? runHttpServer(options) : runStdioServer(options);
}
