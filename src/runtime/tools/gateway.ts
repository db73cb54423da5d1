import { getOutputLimit } from "../../config/output-limit.ts";
import type { ActiveServer, Server } from "../../config/server.ts";
import { isTurnedOn } from "../../config/server.ts";
import { describeLeftOut, getStateProblem, getStateWord } from "../../config/state.ts";
import { describeToolForModel, type Tool } from "../../shared/catalog.ts";
import { isObject, type JsonObject, stringOr } from "../../shared/json.ts";
import { parseExactJson } from "../../shared/long-integers.ts";
import { summarizeServer, toNamespace } from "../../shared/naming.ts";
import { describeProblem } from "../../shared/problem.ts";
import { firstLine, nearMatches, plural, shorten } from "../../shared/text.ts";
import { createToolSearch } from "../catalog/search.ts";
import type { ServerStarter } from "../interfaces.ts";
import { listOfferedSkills } from "../skills/access.ts";
import { describeMatchingSkills } from "../skills/search.ts";
import { GATEWAY } from "./gateway-declaration.ts";
import { lacksTool, listServersVisibleToModel } from "./offer.ts";
import { listReadableServers } from "./resource-access.ts";
import { RESOURCE_TOOLS } from "./resource-tools.ts";
import { limitOutput, type ModelOutput } from "./results.ts";

/** A tool that the model may call, with the name that it has in the client. */
export interface ReachableTool {
  name: string;
  /** Empty for our own tools, which list and read resources. */
  server: string;
  tool: Tool;
}

export interface GatewayContext {
  manager: ServerStarter;
  signal: AbortSignal | undefined;
  /** The tools of these servers, without those that are hidden or excluded. */
  reachable(servers: string[]): Promise<ReachableTool[]>;
  /** Text to show after a tool's name in results, such as " (read-only)". */
  getNameSuffix?(tool: Tool): string;
  /** Set if the model's prompt lacks the servers' instructions, so that results must include them. */
  includesInstructions?: boolean;
  /** Set if the model loads skills through the gateway. */
  loadSkill?(server: string, name: string, file: string | undefined): Promise<ModelOutput>;
}

/** No server has a tool of that name. */
export class UnknownTool extends Error {}

const DEFAULT_RESULTS = 12;
const MAX_RESULTS = 50;
const MAX_SUGGESTIONS = 5;
/** Names that models use by mistake instead of `args`. */
const MISNAMED_ARGS = /^(?:arguments|param(?:eter)?s|input)$/;

const toIdentifier = (name: string): string => name.replace(/[^A-Za-z0-9]/g, "_");

const listNames = (items: { name: string }[]): string[] => items.map(({ name }) => name);

const listVisibleServers = (manager: ServerStarter): ActiveServer[] =>
  listServersVisibleToModel(manager.store.getState());

/** Blank text counts as absent. */
const readTextParam = (params: JsonObject, key: string): string | undefined =>
  stringOr(params[key])?.trim() || undefined;

function readServerParam(params: JsonObject, manager: ServerStarter): ActiveServer | undefined {
  const name = readTextParam(params, "connect") ?? readTextParam(params, "server");

  return name === undefined ? undefined : findServer(manager, name);
}

/** A skill is never found by its name alone, since any server could take that name. */
function splitSkillName(
  written: string,
  given: ActiveServer | undefined,
  manager: ServerStarter,
): { server: string; name: string } {
  const owner = manager.servers().find(({ name }) => written.startsWith(`${name}/`));
  const server = given?.name ?? owner?.name;
  if (!server)
    throw new Error(`Name the skill with its server, as "server/name". Find skills with {search}.`);

  const name = written.startsWith(`${server}/`) ? written.slice(server.length + 1) : written;

  return { server: findServer(manager, server).name, name };
}

/** Runs Pi's `mcp` tool. `call` goes through Pi, so that Pi's permission hooks see the real tool. */
export async function runGateway(
  params: JsonObject,
  context: GatewayContext,
  call: (name: string, args: JsonObject) => Promise<ModelOutput>,
): Promise<ModelOutput> {
  const tool = readTextParam(params, "tool");
  const skill = readTextParam(params, "skill");

  if (!tool && skill && context.loadSkill) {
    const { server, name } = splitSkillName(
      skill,
      readServerParam(params, context.manager),
      context.manager,
    );

    return context.loadSkill(server, name, readTextParam(params, "file"));
  }

  if (!tool) return discoverTools(params, context);

  const { name } = await findTool(tool, readServerParam(params, context.manager), context);

  return call(name, readToolArguments(params, Object.keys(GATEWAY.parameters.properties)));
}

/** Describes one tool, lists or searches tools, or lists the servers, depending on `params`. */
export async function discoverTools(
  params: JsonObject,
  context: GatewayContext,
): Promise<ModelOutput> {
  const server = readServerParam(params, context.manager);
  const toolToDescribe = readTextParam(params, "describe");
  const { settings } = context.manager.store.getState();

  let text: string;
  if (toolToDescribe && !readTextParam(params, "connect")) {
    const found = await findTool(toolToDescribe, server, context);
    text = describeFully(addNameSuffix(found, context)) + quoteInstructions(found.server, context);
  } else if (server || readTextParam(params, "search")) {
    text = await listOrSearchTools(params, server, context);
  } else {
    text = await describeServers(context);
  }

  return limitOutput([{ type: "text", text }], getOutputLimit(settings, server?.config).bytes);
}

function addNameSuffix(found: ReachableTool, { getNameSuffix }: GatewayContext): ReachableTool {
  return { ...found, name: found.name + (getNameSuffix?.(found.tool) ?? "") };
}

function quoteInstructions(server: string | undefined, context: GatewayContext): string {
  if (!server || !context.includesInstructions) return "";

  const instructions = context.manager.server(server).catalog?.instructions;

  return instructions ? `\n\nInstructions of ${server}:\n${instructions}` : "";
}

async function listOrSearchTools(
  params: JsonObject,
  server: ActiveServer | undefined,
  context: GatewayContext,
): Promise<string> {
  const { manager, signal } = context;
  const query = readTextParam(params, "search");
  const isConnect = readTextParam(params, "connect") !== undefined;
  const { discoveryLimit } = manager.store.getState().settings;
  const requestedLimit = Number(params.limit) || discoveryLimit || DEFAULT_RESULTS;
  const limit = Math.min(Math.max(requestedLimit, 1), MAX_RESULTS);

  if (server && (isConnect || !server.catalog)) await manager.refresh(server.name, signal);

  const tools = await loadTools(server ? [server] : listVisibleServers(manager), context);
  const matches = query && !isConnect ? searchTools(tools, query, manager) : tools;
  const toolList = formatToolList(
    matches.map((match) => addNameSuffix(match, context)),
    limit,
    params.includeSchemas === true,
  );

  const skills = context.loadSkill ? listOfferedSkills(manager.store.getState()) : [];
  const list = toolList + describeMatchingSkills(skills, { query, server: server?.name, limit });

  if (!server) return [list, ...describeUnsearchedServers(manager)].join("\n");

  return query ? list : list + quoteInstructions(server.name, context);
}

function searchTools(
  tools: ReachableTool[],
  query: string,
  manager: ServerStarter,
): ReachableTool[] {
  const summaries = new Map(
    listVisibleServers(manager).map(({ name, config, catalog }) => [
      name,
      summarizeServer(config, catalog),
    ]),
  );
  const search = createToolSearch(
    tools.map((tool) => ({ ...tool, about: summaries.get(tool.server) })),
  );

  return search(query);
}

/** The tool that the model wants may be on a server that failed to list its tools. */
function describeUnsearchedServers(manager: ServerStarter): string[] {
  return listVisibleServers(manager).flatMap(({ name, catalog, state }) => {
    const problem = catalog ? undefined : getStateProblem(state);
    return problem ? `Not searched: ${name}. ${describeProblem(problem)}` : [];
  });
}

/** Tells the model why it can't use a server, and what the user can do about it. */
function explainUnavailableServer({ name, state, config, hold }: Server): string | undefined {
  const subject = `The MCP server "${name}"`;

  if (state.kind === "untrusted")
    return `${subject} belongs to a project that is not trusted. The user can run \`mcp-manager trust\`.`;
  if (state.kind === "outside" || state.kind === "paused")
    return `${subject} is ${describeLeftOut(state)}. The user can change that in /mcp or mcp-manager.`;
  if (isTurnedOn({ config }) && hold)
    return hold.kind === "waiting"
      ? `${subject} is waiting. The user can see why in /mcp or mcp-manager.`
      : `${subject} is held. ${describeProblem(hold.problem)}`;
  if (state.kind === "disabled")
    return `${subject} is turned off. The user can turn it on in /mcp or mcp-manager.`;

  return undefined;
}

/** Accepts a server's name, or its namespace such as `mcp__github`. */
function findServer(manager: ServerStarter, name: string): ActiveServer {
  const servers = listVisibleServers(manager);
  const namespaces = [toNamespace(name), toIdentifier(name)];
  const server = servers.find((candidate) => namespaces.includes(toNamespace(candidate.name)));
  if (server) return server;

  const unavailable = manager.store.getState().servers.get(name);
  const reason = unavailable && explainUnavailableServer(unavailable);

  throw new Error(
    reason ?? `No MCP server "${name}". Servers: ${listNames(servers).join(", ") || "none"}`,
  );
}

/** Uses cached tools where there are some. A server that has never listed its tools is started. */
async function loadTools(
  servers: ActiveServer[],
  { manager, signal, reachable }: GatewayContext,
): Promise<ReachableTool[]> {
  const unlisted = servers.filter(({ catalog, state }) => !catalog && !getStateProblem(state));
  await manager.connectAll(unlisted, signal);

  return reachable(listNames(servers));
}

/** Without codemode, the gateway is also the only way to reach the tools that list and read resources. */
function listResourceTools(manager: ServerStarter): ReachableTool[] {
  if (listReadableServers(manager.store.getState()).length === 0) return [];

  return RESOURCE_TOOLS.map(({ name, description, parameters }) => ({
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
  }));
}

/** Tries the name in the client first, then `server_tool` and its variants, and last the tool's own name. */
function matchToolName(tools: ReachableTool[], name: string): ReachableTool[] {
  const exactMatches = tools.filter((candidate) => candidate.name === name);
  if (exactMatches.length > 0) return exactMatches;

  const identifier = toIdentifier(name);
  const prefixedMatches = tools.filter(({ server, tool }) =>
    [`${server}_${tool.name}`, `${server}__${tool.name}`, `mcp__${server}__${tool.name}`]
      .map(toIdentifier)
      .includes(identifier),
  );
  if (prefixedMatches.length > 0) return prefixedMatches;

  return tools.filter(({ tool }) => tool.name === name);
}

function createUnknownToolError(
  name: string,
  tools: ReachableTool[],
  manager: ServerStarter,
): UnknownTool {
  const similarNames = [name, `mcp__${toIdentifier(name)}`].flatMap((spelling) =>
    nearMatches(spelling, listNames(tools)),
  );
  const searchResults = listNames(searchTools(tools, name.replace(/^mcp__/, ""), manager));
  const suggestions = [...new Set([...similarNames, ...searchResults])].slice(0, MAX_SUGGESTIONS);
  const advice =
    suggestions.length > 0 ? `Nearest: ${suggestions.join(", ")}` : "Find tools with {search}.";

  return new UnknownTool(`No MCP tool "${name}". ${advice}`);
}

/** Finds the one tool that the model means by `name`, or throws an error that helps the model try again. */
export async function findTool(
  name: string,
  onlyServer: ActiveServer | undefined,
  context: GatewayContext,
): Promise<ReachableTool> {
  const { manager, signal } = context;

  const resourceTool = listResourceTools(manager).find((tool) => tool.name === name);
  if (resourceTool) return resourceTool;

  const unprefixedName = toIdentifier(name).replace(/^mcp__/, "");
  const mayOwnTool = (server: Server): boolean =>
    unprefixedName.startsWith(`${toIdentifier(server.name)}_`);
  const owners = onlyServer ? [onlyServer] : listVisibleServers(manager).filter(mayOwnTool);

  // If the server can't start, connecting throws the reason, which helps more than "no such tool".
  const onlyOwner = owners.length === 1 ? owners[0] : undefined;
  if (onlyOwner && !onlyOwner.catalog) await manager.connect(onlyOwner.name, signal);

  let tools = await loadTools(owners.length > 0 ? owners : listVisibleServers(manager), context);
  let matches = matchToolName(tools, name);

  // The tool may be newer than the cached list. A tool that is listed but hidden must not start its server.
  const outdated = matches.length > 0 ? [] : owners.filter((owner) => lacksTool(owner, name));
  if (outdated.length > 0) {
    await Promise.allSettled(outdated.map((owner) => manager.refresh(owner.name, signal)));
    tools = await loadTools(owners, context);
    matches = matchToolName(tools, name);
  }

  if (matches.length > 1)
    throw new Error(`"${name}" could be ${listNames(matches).join(" or ")}. Use the full name.`);
  if (matches[0]) return matches[0];

  const reason = manager.servers().filter(mayOwnTool).map(explainUnavailableServer).find(Boolean);
  if (reason) throw new Error(reason);

  throw createUnknownToolError(name, tools, manager);
}

/** Reads `args`, which is an object or its JSON text. `gatewayParams` names the gateway tool's own parameters. */
export function readToolArguments(
  { args: rawArgs, ...otherParams }: JsonObject,
  gatewayParams: string[],
): JsonObject {
  const args =
    typeof rawArgs === "string" ? parseExactJson(rawArgs.trim() || "{}") : (rawArgs ?? {});
  if (!isObject(args))
    throw new Error('args must be a JSON object, such as "{\\"query\\":\\"text\\"}"');

  // If the model put the arguments elsewhere, the tool would run with none. Some tools then do more than was asked,
  // such as a delete that has lost its filter.
  const strayKey = Object.keys(otherParams).find(
    (key) => !gatewayParams.includes(key) && (!rawArgs || MISNAMED_ARGS.test(key)),
  );
  if (strayKey && Object.keys(args).length === 0)
    throw new Error(`The tool was not run: its arguments go in "args", not in "${strayKey}".`);

  return args;
}

const describeFully = ({ name, tool }: ReachableTool): string =>
  describeToolForModel(name, { ...tool, annotations: undefined });

/** In a list, the schemas of the results would cost more than they help. */
const describeWithSchema = (found: ReachableTool): string =>
  describeFully({ ...found, tool: { ...found.tool, outputSchema: undefined } });

function describeBriefly({ name, tool }: ReachableTool): string {
  const { description = "", rulesNote = "" } = tool;
  const summary = shorten(firstLine(description.replace(rulesNote, "")), 120);

  return `${name}: ${[summary, rulesNote].filter(Boolean).join(" ")}`;
}

function formatToolList(tools: ReachableTool[], limit: number, withSchemas: boolean): string {
  if (tools.length === 0) return "No tools found.";

  const entries = tools.slice(0, limit).map(withSchemas ? describeWithSchema : describeBriefly);

  if (tools.length > limit) {
    const limitAdvice = limit < MAX_RESULTS ? `, or raise {limit} up to ${MAX_RESULTS}` : "";
    entries.push(`${tools.length - limit} more: narrow with {search}${limitAdvice}.`);
  }

  return entries.join(withSchemas ? "\n\n" : "\n");
}

async function describeServers({ manager, reachable }: GatewayContext): Promise<string> {
  const tools = await reachable(listNames(listVisibleServers(manager)));
  const toolsByServer = Map.groupBy(tools, ({ server }) => server);

  const lines = listVisibleServers(manager).map(({ name, state, config, catalog }) => {
    const problem = getStateProblem(state);
    const count = catalog ? `, ${plural(toolsByServer.get(name)?.length ?? 0, "tool")}` : "";
    const heading = `${name} (${getStateWord(state)}${count})`;
    const detail = problem ? describeProblem(problem) : summarizeServer(config, catalog);

    return detail ? `${heading}: ${detail}` : heading;
  });

  const resourceTools = listNames(listResourceTools(manager));
  if (resourceTools.length > 0) lines.push(`Tools for resources: ${resourceTools.join(", ")}`);

  return lines.join("\n") || "No MCP servers are enabled.";
}
