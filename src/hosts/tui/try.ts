import { enableApps } from "../../runtime/apps/listener.ts";
import { findToolRow, getToolKey } from "../../runtime/store/tools.ts";
import { maskPasswords } from "../../secrets/passwords.ts";
import { getToolEffect } from "../../shared/catalog.ts";
import { fingerprint, type JsonObject } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { joinCommandLine, SHELL_SPECIAL_CHARACTER } from "../../shared/shell-quote.ts";
import { askYesOrNo, type CommandContext, type ScreenHandle } from "./context.ts";
import { runInScreen } from "./run-in-screen.ts";
import { selectCallDecision } from "./selectors/try.ts";
import type { ScreenRoute } from "./store/routes.ts";

type ResultRoute = ScreenRoute<"result">;

/** Keeps a tool's arguments for its next Try form. They are never written to disk. */
export function rememberArguments(
  { setUi }: CommandContext,
  server: string,
  name: string,
  args: JsonObject,
): void {
  setUi(({ lastArguments: tried }) => ({
    lastArguments: new Map(tried).set(getToolKey(server, { name }), args),
  }));
}

function formatShellCall(server: string, tool: string, args: JsonObject): string {
  const looksLikeOption = server.startsWith("-") || tool.startsWith("-");
  const separator = looksLikeOption ? ["--"] : [];

  return joinCommandLine(
    ["mcp-manager", "call", ...separator, server, tool, JSON.stringify(args)],
    SHELL_SPECIAL_CHARACTER,
  );
}

export function copyCall(
  { manager, terminal, showMessage }: CommandContext,
  { server, tool, args }: ResultRoute,
): void {
  const schema = findToolRow(manager.store.getState(), server, tool)?.tool.inputSchema;

  terminal.copy(formatShellCall(server, tool, maskPasswords(args, schema)));
  showMessage("Copied the call, for a shell");
}

/**
 * The user may run any tool by hand, but must confirm one that could change something or that a
 * rule restricts. This hashes what they confirm: the server's target, the tool's effect and the call's
 * access. Undefined when there is nothing to confirm.
 */
function hashConsent(
  { manager }: CommandContext,
  server: string,
  tool: string,
  args: JsonObject,
): string | undefined {
  const row = findToolRow(manager.store.getState(), server, tool);
  if (!row) return undefined;

  const effect = getToolEffect(row.tool);
  const access = selectCallDecision(manager.server(server), tool, args)?.access;
  if (access === "allow" && effect === "read-only") return undefined;

  return fingerprint([manager.server(server).config?.target, effect, access]);
}

/** Runs the call of a result screen, for the first time or again. */
function runCall(
  context: CommandContext,
  screen: ScreenHandle<ResultRoute>,
  { server, tool, args, agreedTo }: ResultRoute,
): Promise<void> {
  const { manager, showMessage } = context;

  enableApps(manager);

  return runInScreen(context, screen, server, async (options) => {
    await manager.connect(server, options.signal);
    screen.update({ attempt: manager.server(server).attempt });

    const consent = hashConsent(context, server, tool, args);
    if (consent && consent !== agreedTo)
      throw new Failure(
        `${tool} or its server has changed, so it was not run`,
        "Try it again, to confirm.",
      );

    return manager.calls.call(
      { server, name: tool, args },
      { ...options, kind: "user", onNotice: showMessage },
    );
  });
}

/** Only for commands that were started from a result screen. */
const getResultScreen = ({ screen }: CommandContext): ScreenHandle<ResultRoute> =>
  screen as ScreenHandle<ResultRoute>;

/** Does nothing while the call is still running. */
export async function rerunCall(context: CommandContext, route: ResultRoute): Promise<void> {
  if (route.run.kind === "ended") await runCall(context, getResultScreen(context), route);
}

/** Sets whether the result screen runs its call again after each restart of the server. */
export function setRepeats(context: CommandContext, repeats: boolean): void {
  getResultScreen(context).update({ repeats });
}

/** Runs a tool by hand. If the user doesn't confirm the call, their Try form stays open. */
export async function tryTool(
  context: CommandContext,
  server: string,
  tool: string,
  args: JsonObject,
): Promise<void> {
  rememberArguments(context, server, tool, args);

  const agreedTo = hashConsent(context, server, tool, args);
  if (agreedTo && !(await askYesOrNo(context, { kind: "confirm-call", server, tool, args })))
    return;

  context.screen?.close();

  // A call that needed confirming repeats only when the user asks for that.
  const repeats = context.manager.store.getState().watched.has(server) && !agreedTo;
  const route: ResultRoute = {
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
