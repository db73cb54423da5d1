import { isActive } from "../../config/server.ts";
import { isHealthy, statusJson, statusText } from "../../features/status/status.ts";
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
  const chosen = (): ReturnType<Manager["servers"]> =>
    names.length > 0 ? names.map((name) => manager.server(name)) : manager.servers();
  if (!cached) await manager.connectAll(chosen().filter(isActive));
  const [state, servers] = [manager.store.getState(), chosen()];
  if (json) printJson(statusJson(state, servers));
  else print(statusText(state, servers));
  if (!isHealthy(state, servers)) process.exitCode = 1;
}
