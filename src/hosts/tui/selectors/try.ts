import { describeCallReason } from "../../../config/describe-rules.ts";
import type { Server } from "../../../config/server.ts";
import { getStateProblem } from "../../../config/state.ts";
import type { Decision } from "../../../policy/decide.ts";
import { decideCall } from "../../../runtime/calls/decide-call.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { findToolRow, getToolKey, type ToolRow } from "../../../runtime/store/tools.ts";
import { toParameters } from "../../../runtime/tools/parameters.ts";
import { maskPasswords } from "../../../secrets/passwords.ts";
import { formatArgumentLines } from "../../../shared/argument-lines.ts";
import { getToolEffect, type Tool } from "../../../shared/catalog.ts";
import { createFormFields, type Field } from "../../../shared/form.ts";
import { getOwn, type JsonObject, mapValues, objectOr } from "../../../shared/json.ts";
import { describeProblem } from "../../../shared/problem.ts";
import { abbreviateHome, type Line, withTone } from "../../../shared/text.ts";
import type { AppState } from "../context.ts";
import type { ScreenRoute } from "../store/routes.ts";
import { selectFullReason } from "./rules.ts";

export const selectToolRow = (
  { state }: AppState,
  server: string,
  tool: string,
): ToolRow | undefined => findToolRow(state, server, tool);

export const selectLastArguments = (
  { ui }: AppState,
  server: string,
  name: string,
): JsonObject | undefined => ui.lastArguments.get(getToolKey(server, { name }));

/** A form for the tool's parameters, filled with `args` if there are any. */
export function argumentFields({ inputSchema }: Tool, args: JsonObject | undefined): Field[] {
  const schema = toParameters(inputSchema);
  if (!args) return createFormFields(schema);

  const properties = mapValues(objectOr(schema.properties), (property, name) => ({
    ...objectOr(property),
    default: getOwn(args, name),
  }));

  return createFormFields({ ...schema, properties });
}

/** The one field of the raw JSON form. */
export function jsonArgumentsField({ inputSchema }: Tool, args: JsonObject | undefined): Field {
  return {
    name: "json",
    label: "Arguments",
    kind: "json",
    required: true,
    initial: JSON.stringify(args ?? {}),
    bounds: inputSchema,
  };
}

/** True when `args` has a name that the schema doesn't list, which the form would drop. */
export function hasUnlistedArgument(tool: Tool, args: JsonObject | undefined): boolean {
  const listed = argumentFields(tool, undefined).map(({ name }) => name);

  return Object.keys(args ?? {}).some((name) => !listed.includes(name));
}

/** What the rules would say if the model made this call. Undefined when the server or the tool has gone. */
export function selectCallDecision(
  server: Server | undefined,
  toolName: string,
  args: JsonObject,
): Decision | undefined {
  const tool = server?.catalog?.tools.find(({ name }) => name === toolName);

  return server?.config && tool && decideCall({ ...server, config: server.config }, tool, args);
}

function describeRestriction(row: ToolRow, decision: Decision | undefined, home: string): string[] {
  if (row.access === "refuse")
    return [`It is hidden from the model (${selectFullReason(row, home)}).`];
  if (!decision || decision.access === "allow") return [];

  const restriction =
    decision.access === "ask" ? "It asks first" : "The model may not make this call";

  return [`${restriction} (${abbreviateHome(describeCallReason(decision.because), home)}).`];
}

/** What the user reads before they agree to run a tool by hand. */
export function selectCallWarning(
  server: Server | undefined,
  row: ToolRow,
  args: JsonObject,
  home: string,
): Line[] {
  const effect = getToolEffect(row.tool);
  const decision = selectCallDecision(server, row.tool.name, args);
  const warnings: string[] = [];

  if (effect === "unlabelled") warnings.push("The server doesn't say what this tool changes.");
  else if (effect !== "read-only") warnings.push(`The server marks this tool "${effect}".`);

  warnings.push(...describeRestriction(row, decision, home), "It runs for real.");

  return [
    warnings.join(" "),
    "",
    ...formatArgumentLines(maskPasswords(args, row.tool.inputSchema)),
  ];
}

/** Matches `server.js:12`, and Python's `server.py", line 12`. */
const FILE_AND_LINE = /\.\w+(?::|", line )\d+/;

/** The last line of stderr that points into the server's own code. */
function findErrorLocation({ logs }: ManagerState, name: string): string | undefined {
  const stderr = logs.get(name)?.stderr ?? [];

  return stderr.findLast(({ text }) => FILE_AND_LINE.test(text) && !text.includes("node:"))?.text;
}

/** What has happened to the server since the call, so that the user sees a restart that fails. */
export function selectServerSinceCall({ state }: AppState, route: ScreenRoute<"result">): Line[] {
  const { server: name, repeats } = route;
  const server = state.servers.get(name);
  const problem = server && getStateProblem(server.state);
  const automation: string[] = [];
  const lines: Line[] = [];

  if (state.watched.has(name)) automation.push("restarts when its code changes");
  if (repeats) automation.push("runs this again after each restart");
  if (automation.length > 0)
    lines.push([withTone("accent", `${name} ${automation.join(", and ")}`)]);

  if (problem) {
    const location = findErrorLocation(state, name);

    lines.push([withTone("bad", `${name}: ${describeProblem(problem)}`)]);
    if (location) lines.push([withTone("dim", location.trim())]);
    lines.push("", [withTone("dim", "The last call:")]);
  }

  if (server?.state.kind === "connecting") lines.push([withTone("dim", `${name} is starting…`)]);

  return lines;
}

export function hasRestartedSinceCall({ state }: AppState, route: ScreenRoute<"result">): boolean {
  const server = state.servers.get(route.server);

  return server?.state.kind === "connected" && server.attempt !== route.attempt;
}
