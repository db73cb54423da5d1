import { outputLimit } from "../../config/output-limit.ts";
import type { ActiveServer, Server } from "../../config/server.ts";
import { isTurnedOn } from "../../config/server.ts";
import { describeLeftOut, problemIn, STATE_LOOKS } from "../../config/state.ts";
import { declarationText, type Tool } from "../../shared/catalog.ts";
import { parseExactJson } from "../../shared/digits.ts";
import { isObject, type JsonObject, stringOr } from "../../shared/json.ts";
import { namespaceOf, summaryOf } from "../../shared/naming.ts";
import { describeProblem } from "../../shared/problem.ts";
import { firstLine, nearMatches, plural, shorten } from "../../shared/text.ts";
import { toolSearch } from "../catalog/search.ts";
import type { Starting } from "../interfaces.ts";
import { GATEWAY } from "./gateway-declaration.ts";
import { lacksTool, resourceServers, visibleServers } from "./offer.ts";
import { RESOURCE_TOOLS } from "./resource-tools.ts";
import { type Output, withinLimit } from "./results.ts";

/** A tool that the client lets the model call, under the name that it has there. */
export interface Reachable {
  name: string;
  server: string;
  tool: Tool;
}

export interface GatewayContext {
  manager: Starting;
  signal: AbortSignal | undefined;
  /** Hidden and excluded tools are not among them. */
  reachable(servers: string[]): Promise<Reachable[]>;
  /** Follows a tool's name in what is found. */
  mark?(tool: Tool): string;
  /** The model has not been given the servers' instructions. */
  tellsInstructions?: boolean;
}

/** No server has a tool of that name. */
export class UnknownTool extends Error {}

const DEFAULT_RESULTS = 12;
const MOST_RESULTS = 50;

const asIdentifier = (name: string): string => name.replace(/[^A-Za-z0-9]/g, "_");

const wordIn = (params: JsonObject, key: string): string | undefined =>
  stringOr(params[key])?.trim() || undefined;

function serverIn(params: JsonObject, manager: Starting): ActiveServer | undefined {
  const name = wordIn(params, "connect") ?? wordIn(params, "server");
  return name === undefined ? undefined : serverNamed(manager, name);
}

/** Pi's `mcp` tool. `call` goes through Pi, so that its permission hooks see the real tool. */
export async function runGateway(
  params: JsonObject,
  context: GatewayContext,
  call: (name: string, args: JsonObject) => Promise<Output>,
): Promise<Output> {
  const tool = wordIn(params, "tool");
  if (!tool) return discover(params, context);
  const { name } = await toolNamed(tool, serverIn(params, context.manager), context);
  return call(name, argumentsIn(params, Object.keys(GATEWAY.parameters.properties)));
}

/** Lists servers, or finds and describes tools. */
export async function discover(params: JsonObject, context: GatewayContext): Promise<Output> {
  const [connect, describe, search] = ["connect", "describe", "search"].map((key) =>
    wordIn(params, key),
  );
  const { manager, signal, mark = () => "" } = context;
  const only = serverIn(params, manager);
  const shown = (found: Reachable): Reachable => ({
    ...found,
    name: found.name + mark(found.tool),
  });
  const instructionsOf = (server: string | undefined): string => {
    const text =
      context.tellsInstructions && server && manager.server(server).catalog?.instructions;
    return text ? `\n\nInstructions of ${server}:\n${text}` : "";
  };
  const { settings } = manager.store.getState();
  const count = Math.min(
    Math.max(Number(params.limit) || settings.discoveryLimit || DEFAULT_RESULTS, 1),
    MOST_RESULTS,
  );
  let text: string;
  if (describe && !connect) {
    const found = await toolNamed(describe, only, context);
    text = describeFully(shown(found)) + instructionsOf(found.server);
  } else if (search || only) {
    if (only && (connect || !only.catalog)) await manager.refresh(only.name, signal);
    const tools = await toolsOf(only ? [only] : visibleServers(manager.store.getState()), context);
    const found = search && !connect ? searchIn(tools, search, manager) : tools;
    const failing = only || !search ? [] : problemsOfUnlisted(manager);
    text = [listTools(found.map(shown), count, params.includeSchemas === true), ...failing].join(
      "\n",
    );
    if (!search) text += instructionsOf(only?.name);
  } else {
    text = status(
      manager,
      await context.reachable(visibleServers(manager.store.getState()).map(({ name }) => name)),
    );
  }
  return withinLimit([{ type: "text", text }], outputLimit(settings, only?.config).bytes);
}

function searchIn(tools: Reachable[], query: string, manager: Starting): Reachable[] {
  const abouts = new Map(
    visibleServers(manager.store.getState()).map(({ name, config, catalog }) => [
      name,
      summaryOf(config, catalog),
    ]),
  );
  return toolSearch(tools.map((each) => ({ ...each, about: abouts.get(each.server) })))(query);
}

/** The tool that is wanted may be on a server that could not be asked. */
function problemsOfUnlisted(manager: Starting): string[] {
  return visibleServers(manager.store.getState()).flatMap(({ name, catalog, state }) => {
    const problem = catalog ? undefined : problemIn(state);
    return problem ? `Not searched: ${name}. ${describeProblem(problem)}` : [];
  });
}

/** Why a server that the name may belong to can't be used. */
function whyOff({ name, state, config, hold }: Server): string | undefined {
  const off = `The MCP server "${name}"`;
  if (state.kind === "untrusted")
    return `${off} belongs to a project that is not trusted. The user can run \`mcp-manager trust\`.`;
  if (state.kind === "outside" || state.kind === "paused")
    return `${off} is ${describeLeftOut(state)}. The user can change that in /mcp or mcp-manager.`;
  if (isTurnedOn({ config }) && hold)
    return hold.kind === "held"
      ? `${off} is held. ${describeProblem(hold.problem)}`
      : `${off} is waiting. The user can see why in /mcp or mcp-manager.`;
  return state.kind === "disabled"
    ? `${off} is turned off. The user can turn it on in /mcp or mcp-manager.`
    : undefined;
}

function serverNamed(manager: Starting, name: string): ActiveServer {
  const servers = visibleServers(manager.store.getState());
  const server = servers.find((each) =>
    [namespaceOf(name), asIdentifier(name)].includes(namespaceOf(each.name)),
  );
  if (server) return server;
  const off = manager.store.getState().servers.get(name);
  throw new Error(
    (off && whyOff(off)) ??
      `No MCP server "${name}". Servers: ${servers.map((each) => each.name).join(", ") || "none"}`,
  );
}

/** Cached tools need no server. Those that have never listed their tools are started to do so. */
async function toolsOf(
  servers: ActiveServer[],
  { manager, signal, reachable }: GatewayContext,
): Promise<Reachable[]> {
  await manager.connectAll(
    servers.filter(({ catalog, state }) => !catalog && !problemIn(state)),
    signal,
  );
  return reachable(servers.map(({ name }) => name));
}

/** Without codemode, the gateway is the only way to these too. */
function resourceTools(manager: Starting): Reachable[] {
  return (resourceServers(manager.store.getState()).length > 0 ? RESOURCE_TOOLS : []).map(
    ({ name, description, parameters }) => ({
      name,
      server: "",
      tool: {
        name,
        description,
        inputSchema: parameters,
        annotations: { readOnlyHint: true },
        tokens: 0,
        fingerprint: name,
        declarable: true,
      },
    }),
  );
}

export async function toolNamed(
  name: string,
  only: ActiveServer | undefined,
  context: GatewayContext,
): Promise<Reachable> {
  const { manager, signal } = context;
  const wanted = asIdentifier(name);
  const forResources = resourceTools(manager).find((each) => each.name === name);
  if (forResources) return forResources;
  const owns = (server: Server): boolean =>
    wanted.replace(/^mcp__/, "").startsWith(`${asIdentifier(server.name)}_`);
  const owners = only ? [only] : visibleServers(manager.store.getState()).filter(owns);
  // Connecting a server that has no tools yet reports why it has none.
  if (owners.length === 1 && owners[0] && !owners[0].catalog)
    await manager.connect(owners[0].name, signal);
  const spellings: ((each: Reachable) => boolean)[] = [
    (each) => each.name === name,
    ({ server, tool }) =>
      [`${server}_${tool.name}`, `${server}__${tool.name}`, `mcp__${server}__${tool.name}`]
        .map(asIdentifier)
        .includes(wanted),
    ({ tool }) => tool.name === name,
  ];
  const among = (tools: Reachable[]): Reachable[] =>
    spellings.map((spelling) => tools.filter(spelling)).find((found) => found.length > 0) ?? [];
  let tools = await toolsOf(
    owners.length > 0 ? owners : visibleServers(manager.store.getState()),
    context,
  );
  // A name that the list doesn't have may be that of a new tool. One that is only hidden starts nothing.
  const outdated = among(tools).length > 0 ? [] : owners.filter((owner) => lacksTool(owner, name));
  if (outdated.length > 0) {
    await Promise.allSettled(outdated.map((owner) => manager.refresh(owner.name, signal)));
    tools = await toolsOf(owners, context);
  }
  const matches = among(tools);
  const names = (list: Reachable[]): string[] => list.map((each) => each.name);
  if (matches.length > 1)
    throw new Error(`"${name}" could be ${names(matches).join(" or ")}. Use the full name.`);
  if (matches[0]) return matches[0];
  const why = manager.servers().filter(owns).map(whyOff).find(Boolean);
  if (why) throw new Error(why);
  const slips = [name, `mcp__${wanted}`].flatMap((form) => nearMatches(form, names(tools)));
  const near = [
    ...new Set([...slips, ...names(searchIn(tools, name.replace(/^mcp__/, ""), manager))]),
  ].slice(0, 5);
  throw new UnknownTool(
    `No MCP tool "${name}". ${near.length > 0 ? `Nearest: ${near.join(", ")}` : "Find tools with {search}."}`,
  );
}

/** `known` are the calling tool's own parameters. */
export function argumentsIn({ args: given, ...rest }: JsonObject, known: string[]): JsonObject {
  const args = typeof given === "string" ? parseExactJson(given.trim() || "{}") : (given ?? {});
  if (!isObject(args))
    throw new Error('args must be a JSON object, such as "{\\"query\\":\\"text\\"}"');
  // The tool would run without them, and some tools then do more than was asked.
  const stray = Object.keys(rest).find(
    (key) => !known.includes(key) && (!given || /^(?:arguments|param(?:eter)?s|input)$/.test(key)),
  );
  if (stray && Object.keys(args).length === 0)
    throw new Error(`The tool was not run: its arguments go in "args", not in "${stray}".`);
  return args;
}

const describeFully = ({ name, tool }: Reachable): string =>
  declarationText(name, { ...tool, annotations: undefined });

function listTools(tools: Reachable[], count: number, withSchemas: boolean): string {
  if (tools.length === 0) return "No tools found.";
  const brief = ({ name, tool }: Reachable): string =>
    `${name}: ${shorten(firstLine(tool.description), 120)}`;
  const raise = count < MOST_RESULTS ? `, or raise {limit} up to ${MOST_RESULTS}` : "";
  const more =
    tools.length > count ? [`${tools.length - count} more: narrow with {search}${raise}.`] : [];
  return [...tools.slice(0, count).map(withSchemas ? describeFully : brief), ...more].join(
    withSchemas ? "\n\n" : "\n",
  );
}

function status(manager: Starting, tools: Reachable[]): string {
  const byServer = Map.groupBy(tools, ({ server }) => server);
  const lines = visibleServers(manager.store.getState()).map(({ name, state, config, catalog }) => {
    const problem = problemIn(state);
    const count = catalog ? `, ${plural(byServer.get(name)?.length ?? 0, "tool")}` : "";
    const about = problem ? describeProblem(problem) : summaryOf(config, catalog);
    return `${name} (${STATE_LOOKS[state.kind].word}${count})${about && `: ${about}`}`;
  });
  const forResources = resourceTools(manager).map(({ name }) => name);
  if (forResources.length > 0) lines.push(`Tools for resources: ${forResources.join(", ")}`);
  return lines.join("\n") || "No MCP servers are enabled.";
}
