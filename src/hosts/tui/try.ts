import { commandLine, NOT_PLAIN } from "../../config/describe.ts";
import { openAppsFor } from "../../runtime/apps/listener.ts";
import { toolKey, toolRow } from "../../runtime/store/tools.ts";
import { toParameters } from "../../runtime/tools/parameters.ts";
import { effectOf, type Tool } from "../../shared/catalog.ts";
import { type Field, fieldsOf } from "../../shared/form.ts";
import { fingerprint, type JsonObject, mapValues, objectOr, own } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { agrees, type Context, type ScreenHandle } from "./context.ts";
import { runFor } from "./running.ts";
import type { RouteOf } from "./store/routes.ts";

type Result = RouteOf<"result">;

/** A form for the tool's parameters, filled with `args` if it has been given some. */
export function argumentFields({ inputSchema }: Tool, args: JsonObject | undefined): Field[] {
  const schema = toParameters(inputSchema);
  if (!args) return fieldsOf(schema);
  const properties = mapValues(objectOr(schema.properties), (property, name) => ({
    ...objectOr(property),
    default: own(args, name),
  }));
  return fieldsOf({ ...schema, properties });
}

export function remember({ set }: Context, server: string, name: string, args: JsonObject): void {
  set(({ tried }) => ({ tried: new Map(tried).set(toolKey(server, { name }), args) }));
}

/** The same call, for a shell. */
export const callLine = (server: string, tool: string, args: JsonObject): string =>
  commandLine(
    [
      "mcp-manager",
      "call",
      ...([server, tool].some((word) => word.startsWith("-")) ? ["--"] : []),
      server,
      tool,
      JSON.stringify(args),
    ],
    NOT_PLAIN,
  );

/**
 * The user may run any tool by hand, but confirms one that could change something, or that a rule restricts. This is
 * what they agree to: that effect, on that server. Undefined when there is nothing to confirm.
 */
function termsOf({ manager }: Context, server: string, tool: string): string | undefined {
  const row = toolRow(manager.store.getState(), server, tool);
  if (!row || (row.access === "allow" && effectOf(row.tool) === "read-only")) return undefined;
  return fingerprint([manager.server(server).config?.target, effectOf(row.tool), row.access]);
}

/** Runs the call of a result screen, for the first time or again. */
export function runCall(
  context: Context,
  screen: ScreenHandle<Result>,
  { server, tool, args, agreedTo }: Result,
): Promise<void> {
  const { manager, say } = context;
  openAppsFor(manager);
  return runFor(context, screen, server, async (options) => {
    await manager.connect(server, options.signal);
    screen.update({ attempt: manager.server(server).attempt });
    const terms = termsOf(context, server, tool);
    if (terms && terms !== agreedTo)
      throw new Failure(
        `${tool} or its server has changed, so it was not run`,
        "Try it again, to confirm.",
      );
    return manager.calls.call(
      { server, name: tool, args },
      { ...options, kind: "user", onNotice: say },
    );
  });
}

/** Runs a tool by hand. A Try form that it came from stays open unless the user agrees. */
export async function tryTool(
  context: Context,
  server: string,
  tool: string,
  args: JsonObject,
): Promise<void> {
  remember(context, server, tool, args);
  const agreedTo = termsOf(context, server, tool);
  if (agreedTo && !(await agrees(context, { kind: "confirm-call", server, tool, args }))) return;
  context.screen?.close();
  const repeats = context.manager.store.getState().watched.has(server) && !agreedTo;
  const route: Result = {
    kind: "result",
    server,
    tool,
    args,
    agreedTo,
    repeats,
    run: { kind: "running" },
  };
  await runCall(context, context.open(route), route);
}
