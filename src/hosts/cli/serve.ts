import { once } from "node:events";
import { clientNamed } from "../../clients/connect/client-file.ts";
import { narrowedFor } from "../../clients/connect/client-rules.ts";
import type { Definition } from "../../config/server.ts";
import { startsServe } from "../../config/starts-serve.ts";
import type { Host } from "../../runtime/host.ts";
import type { Manager } from "../../runtime/manager.ts";
import { findPlaces } from "../../shared/files/places.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { UsageFailure } from "../../shared/problem.ts";
import { Hub } from "../serve/hub.ts";
import { Switchboard } from "../serve/question-router.ts";
import { serveOverStdio } from "../serve/stdio.ts";
import { ClientStdio } from "../serve/stdio-transport.ts";
import { print, warn } from "./output.ts";
import { type GlobalOptions, withManager } from "./run.ts";

interface Options extends GlobalOptions {
  direct?: boolean;
  mcpJson: boolean;
  client?: string;
  http?: boolean;
  port?: string;
}

/** Set for our servers, in case one of them starts `serve` in a way that its entry doesn't show. */
const SERVING = "MCP_MANAGER_SERVING";

function rulesOf(id: string, isDirect: boolean): Pick<Host, "narrows"> {
  const client = clientNamed(id);
  const places = findPlaces(process.cwd(), process.env);
  return { narrows: (servers) => narrowedFor(client, places, servers, isDirect) };
}

function hostFor(
  relay: Switchboard,
  { mcpJson, client, direct }: Options,
  isOwnAddress: (url: string) => boolean,
): Partial<Host> {
  const { agentDir } = findPlaces(process.cwd(), process.env);
  const isNested = process.env[SERVING] === agentDir;
  process.env[SERVING] = agentDir;
  const omits = ({ raw, origin }: Definition): boolean =>
    isNested ||
    startsServe(raw) ||
    isOwnAddress(String(raw.url)) ||
    (!mcpJson && origin.source.isTeamFile);
  return { name: "a served client", relay, omits, ...(client && rulesOf(client, direct === true)) };
}

function hubOf(manager: Manager, switchboard: Switchboard, { direct, http }: Options): Hub {
  manager.start("lazy");
  return new Hub(manager, switchboard, { isAllDirect: direct === true, isShared: http === true });
}

/** On the stateless revision, each request says it. */
function capabilitiesIn({ params }: JsonObject): JsonObject {
  const { capabilities, _meta } = objectOr(params);
  return objectOr(capabilities ?? objectOr(_meta)["io.modelcontextprotocol/clientCapabilities"]);
}

async function overStdio(options: Options): Promise<void> {
  if (process.stdin.isTTY)
    warn("This is for an MCP client to start: see `mcp-manager connect`. Ctrl+C ends it.");
  const transport = new ClientStdio();
  // Servers are offered only what the client can do, so nothing starts before it has said.
  const opening = await transport.opening;
  if (!opening) return;
  const switchboard = new Switchboard(capabilitiesIn(opening));
  const serve = (manager: Manager): Promise<void> =>
    serveOverStdio(hubOf(manager, switchboard, options), switchboard, transport);
  await withManager(
    options,
    serve,
    hostFor(switchboard, options, () => false),
  );
}

async function overHttp(options: Options): Promise<void> {
  const port = Number(options.port ?? 0);
  if (!/^\d{1,5}$/.test(options.port ?? "0") || port > 65_535)
    throw new UsageFailure("--port takes a number up to 65535", "Leave it out for any free port.");
  const [{ listen }, { httpHandler }, { serveToken, tokenPath }] = await Promise.all([
    import("../serve/http.ts"),
    import("../serve/sessions.ts"),
    import("../serve/token.ts"),
  ]);
  // Roots would be one client's, so shared servers get none.
  const switchboard = new Switchboard({ elicitation: { form: {}, url: {} }, sampling: {} });
  const isOwnAddress = (url: string): boolean =>
    new RegExp(`^http://(?:127\\.0\\.0\\.1|localhost):${port}/`).test(url);
  const serve = async (manager: Manager): Promise<void> => {
    const token = await serveToken(manager.places);
    print(await listen(port, token, httpHandler(hubOf(manager, switchboard, options))));
    warn(
      `Clients send the token in ${tokenPath(manager.places)}, as "Authorization: Bearer TOKEN". Ctrl+C stops it.`,
    );
    await once(manager.closing, "abort");
  };
  await withManager(options, serve, hostFor(switchboard, options, isOwnAddress));
}

export function serve(options: Options): Promise<void> {
  if (options.port !== undefined && !options.http)
    throw new UsageFailure("--port goes with --http", "Add it.");
  return options.http ? overHttp(options) : overStdio(options);
}
