import { getAppUri } from "../../shared/catalog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { ServerRequester, ToolCalling, UserChannel } from "../interfaces.ts";
import type { AppHost } from "./host.ts";

const listeningManagers = new WeakSet<ToolCalling & ServerRequester & UserChannel>();

/** From now on, calling a tool that has an MCP App also opens the app, if the host has a user. */
export function enableApps(manager: ToolCalling & ServerRequester & UserChannel): void {
  if (listeningManagers.has(manager)) return;

  listeningManagers.add(manager);

  let host: Promise<AppHost> | undefined;

  manager.calls.listen(async ({ sent, result }) => {
    const { server, tool, args, caller } = await sent;
    if (caller.kind === "app" || !getAppUri(tool)) return;
    if (!manager.wasOfferedCapability(server, "extensions")) return;

    host ??= import("./host.ts").then(({ AppHost }) => new AppHost(manager));

    const notify = (event: string): void =>
      caller.onNotice?.(`The app of ${server}/${tool.name} ${event}`);

    // The call doesn't wait for the app. Its caller may be gone by then, so a failed notice is
    // ignored.
    host
      .then((apps) => apps.open({ server, tool, args, result }, caller.signal))
      .then(
        (url) => {
          if (url) notify(`is open at ${url}`);
        },
        (error: unknown) => notify(`did not open: ${getErrorMessage(error)}`),
      )
      .catch(() => {});
  });
}
