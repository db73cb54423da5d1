import { constants } from "node:os";
import { PROFILE_VARIABLE } from "../config/profiles.ts";
import { findPlaces } from "../files/places.ts";
import type { Host } from "../manager/host.ts";
import { Manager } from "../manager/manager.ts";
import { terminalHost } from "./host.ts";
import { honourProxy } from "./proxy.ts";

export interface GlobalOptions {
  approve?: boolean | undefined;
  profile?: string | undefined;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Gives `work` a manager, and stops every server afterwards, also when a signal ends the program. */
export async function withManager(
  options: GlobalOptions,
  work: (manager: Manager) => Promise<void> | void,
  host: Partial<Host> = {},
): Promise<void> {
  const places = findPlaces(process.cwd(), process.env);
  if (options.profile !== undefined) places.env[PROFILE_VARIABLE] = options.profile;
  honourProxy(places);
  const manager = new Manager({ ...terminalHost(places, options.approve, host.ask), ...host });
  for (const signal of SIGNALS) {
    process.on(
      signal,
      () => void manager.close().then(() => process.exit(128 + constants.signals[signal])),
    );
  }
  try {
    await work(manager);
  } finally {
    await manager.close();
  }
}
