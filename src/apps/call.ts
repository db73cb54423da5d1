import type { RequestOptions } from "../connection/session.ts";
import { callTool, findTool } from "../manager/calls.ts";
import type { Manager } from "../manager/manager.ts";
import { appUriOf, type ToolResult } from "../model/catalog.ts";
import type { JsonObject } from "../model/json.ts";
import { messageOf } from "../model/problem.ts";
import type { AppHost } from "./host.ts";

const hosts = new WeakMap<Manager, AppHost>();

export interface AppCall extends RequestOptions {
  /** Tells the user where the app opened, or why it didn't. */
  onApp(message: string): void;
}

/** Calls a tool and, when it has an MCP App and there is a user, opens the app beside the call. */
export async function callWithApp(
  manager: Manager,
  server: string,
  name: string,
  args: JsonObject,
  options: AppCall,
): Promise<ToolResult> {
  await manager.connect(server, options.signal);
  const tool = findTool(manager, server, name);
  const result = callTool(manager, server, name, args, options);
  if (!appUriOf(tool) || !manager.connection(server).setup.capabilities.extensions) return result;
  // The result doesn't wait for the app, so by the time that opens there may be nobody to tell.
  import("./host.ts")
    .then(({ AppHost }) => {
      const host = hosts.get(manager) ?? new AppHost(manager);
      hosts.set(manager, host);
      return host.open({ server, tool, args, result }, options.signal);
    })
    .then(
      (url) => url && options.onApp(`The app of ${server}/${name} is open at ${url}`),
      (error: unknown) =>
        options.onApp(`The app of ${server}/${name} did not open: ${messageOf(error)}`),
    )
    .catch(() => {});
  return result;
}
