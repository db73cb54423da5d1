import { isActive } from "../../config/server.ts";
import { formatStatusReport, isHealthy, toStatusJson } from "../../features/status/status.ts";
import type { Manager } from "../../runtime/manager.ts";
import { print, printJson } from "./output.ts";

export interface ListOptions {
  json?: boolean;
  cached?: boolean;
}

export async function list(
  manager: Manager,
  names: string[],
  { json, cached }: ListOptions,
): Promise<void> {
  const selectServers = (): ReturnType<Manager["servers"]> =>
    names.length > 0 ? names.map((name) => manager.server(name)) : manager.servers();

  if (!cached) await manager.connectAll(selectServers().filter(isActive));

  const state = manager.store.getState();
  const servers = selectServers();

  if (json) printJson(toStatusJson(state, servers));
  else print(formatStatusReport(state, servers));

  if (!isHealthy(state, servers)) process.exitCode = 1;
}
