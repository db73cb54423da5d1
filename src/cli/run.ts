import { constants } from "node:os";
import { findPlaces } from "../files/places.ts";
import { Manager } from "../manager/manager.ts";
import type { Ask } from "../model/dialog.ts";
import { terminalHost } from "./host.ts";

export interface GlobalOptions {
  approve?: boolean | undefined;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Node's fetch ignores the proxy variables. Inside Pi, Pi has done this already. */
async function honourProxy({
  HTTP_PROXY,
  HTTPS_PROXY,
  http_proxy,
  https_proxy,
}: NodeJS.ProcessEnv): Promise<void> {
  if (!(HTTP_PROXY || HTTPS_PROXY || http_proxy || https_proxy)) return;
  const { default: undici } = await import("undici");
  undici.setGlobalDispatcher(new undici.EnvHttpProxyAgent());
  undici.install();
}

/** Gives `work` a manager, and stops every server afterwards, also when a signal ends the program. */
export async function withManager(
  options: GlobalOptions,
  work: (manager: Manager) => Promise<void> | void,
  ask?: Ask,
): Promise<void> {
  await honourProxy(process.env);
  const manager = new Manager(
    terminalHost(findPlaces(process.cwd(), process.env), options.approve, ask),
  );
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
