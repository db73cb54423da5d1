import { argumentLines } from "../../../config/describe.ts";
import { problemIn } from "../../../config/state.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { type ToolRow, toolKey, toolRow } from "../../../runtime/store/tools.ts";
import { toParameters } from "../../../runtime/tools/parameters.ts";
import { maskPasswords } from "../../../secrets/passwords.ts";
import { effectOf, type Tool } from "../../../shared/catalog.ts";
import { type Field, fieldsOf } from "../../../shared/form.ts";
import { type JsonObject, mapValues, objectOr, own } from "../../../shared/json.ts";
import { describeProblem } from "../../../shared/problem.ts";
import { type Line, toned } from "../../../shared/text.ts";
import type { Scene } from "../context.ts";
import type { RouteOf } from "../store/routes.ts";
import { selectFullReason, selectToolRule } from "./rules.ts";

export const selectToolRow = (
  { state }: Scene,
  server: string,
  tool: string,
): ToolRow | undefined => toolRow(state, server, tool);

export const selectLastArguments = (
  { ui }: Scene,
  server: string,
  name: string,
): JsonObject | undefined => ui.tried.get(toolKey(server, { name }));

/** A form for the tool's parameters, filled with `args` if there are any. */
export function argumentFields({ inputSchema }: Tool, args: JsonObject | undefined): Field[] {
  const schema = toParameters(inputSchema);
  if (!args) return fieldsOf(schema);

  const properties = mapValues(objectOr(schema.properties), (property, name) => ({
    ...objectOr(property),
    default: own(args, name),
  }));

  return fieldsOf({ ...schema, properties });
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

/** What the user reads before they agree to run a tool by hand. */
export function selectCallWarning(row: ToolRow, args: JsonObject, home: string): Line[] {
  const effect = effectOf(row.tool);
  const { access } = selectToolRule(row);
  const warnings: string[] = [];

  if (effect === "unlabelled") warnings.push("The server doesn't say what this tool changes.");
  else if (effect !== "read-only") warnings.push(`The server marks this tool "${effect}".`);

  if (access !== "allow") {
    const restriction = access === "ask" ? "It asks first" : "It is hidden from the model";

    warnings.push(`${restriction} (${selectFullReason(row, home)}).`);
  }

  warnings.push("It runs for real.");

  return [warnings.join(" "), "", ...argumentLines(maskPasswords(args, row.tool.inputSchema))];
}

/** Matches `server.js:12`, and Python's `server.py", line 12`. */
const FILE_AND_LINE = /\.\w+(?::|", line )\d+/;

/** The last line of stderr that points into the server's own code. */
function findErrorLocation({ logs }: ManagerState, name: string): string | undefined {
  const stderr = logs.get(name)?.stderr ?? [];

  return stderr.findLast(({ text }) => FILE_AND_LINE.test(text) && !text.includes("node:"))?.text;
}

/** What has happened to the server since the call, so that the user sees a restart that fails. */
export function selectServerSinceCall({ state }: Scene, route: RouteOf<"result">): Line[] {
  const { server: name, repeats } = route;
  const server = state.servers.get(name);
  const problem = server && problemIn(server.state);
  const automation: string[] = [];
  const lines: Line[] = [];

  if (state.watched.has(name)) automation.push("restarts when its code changes");
  if (repeats) automation.push("runs this again after each restart");
  if (automation.length > 0) lines.push([toned("accent", `${name} ${automation.join(", and ")}`)]);

  if (problem) {
    const location = findErrorLocation(state, name);

    lines.push([toned("bad", `${name}: ${describeProblem(problem)}`)]);
    if (location) lines.push([toned("dim", location.trim())]);
    lines.push("", [toned("dim", "The last call:")]);
  }

  if (server?.state.kind === "connecting") lines.push([toned("dim", `${name} is starting…`)]);

  return lines;
}

export function hasRestartedSinceCall({ state }: Scene, route: RouteOf<"result">): boolean {
  const server = state.servers.get(route.server);

  return server?.state.kind === "connected" && server.attempt !== route.attempt;
}
