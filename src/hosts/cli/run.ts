import { constants } from "node:os";
import { setImmediate } from "node:timers/promises";
import { PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { isInstalling } from "../../config/state.ts";
import { alwaysAllow } from "../../features/rules/always-allow.ts";
import type { Host } from "../../runtime/host.ts";
import { Manager } from "../../runtime/manager.ts";
import { findPlaces } from "../../shared/files/places.ts";
import { createTerminalHost } from "./host.ts";
import { warn } from "./output.ts";
import { installProxyFetch } from "./proxy.ts";

export interface GlobalOptions {
  approve?: boolean | undefined;
  profile?: string | undefined;
  /** The command saves a change, so the user must be told if a signal stops it. */
  isChanging?: boolean;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
type Signal = (typeof SIGNALS)[number];

/** The manager's screens show these themselves. */
function printSaveNotices({ store }: Manager): void {
  store.subscribe(({ saveNotices }, before) => {
    for (const { text } of saveNotices.slice(before.saveNotices.length)) warn(text);
  });
}

/** A first install can take a while, so a user who is watching is told of it. */
function printInstalls({ store }: Manager): void {
  store.subscribe(({ servers }, before) => {
    if (servers === before.servers) return;

    for (const { name, state } of servers.values())
      if (isInstalling(state) && !isInstalling(before.servers.get(name)?.state))
        warn(`Installing ${name}…`);
  });
}

/** A save that has begun is finished and reported first. */
async function exitOnSignal(manager: Manager, signal: Signal, isChanging: boolean): Promise<never> {
  await manager.close();
  await setImmediate();

  if (isChanging && !manager.hasSaved) warn("Interrupted. Nothing was changed.");

  process.exit(128 + constants.signals[signal]);
}

/** Gives `work` a manager, and stops every server afterwards, also when a signal ends the program. */
export async function withManager(
  options: GlobalOptions,
  work: (manager: Manager) => Promise<void> | void,
  host: Partial<Host> = {},
): Promise<void> {
  const places = findPlaces(process.cwd(), process.env);
  if (options.profile !== undefined) places.env[PROFILE_VARIABLE] = options.profile;
  installProxyFetch(places);

  const manager = new Manager(
    { ...createTerminalHost(places, options.approve, host.ask), ...host },
    alwaysAllow,
  );
  let exiting: Promise<never> | undefined;

  const onSignal = (signal: Signal): void => {
    exiting ??= exitOnSignal(manager, signal, options.isChanging ?? false);
  };

  for (const signal of SIGNALS) process.on(signal, onSignal);

  if (!host.ask) printSaveNotices(manager);
  if (!host.ask && process.stderr.isTTY) printInstalls(manager);

  try {
    await manager.recover();
    await work(manager);
  } catch (error) {
    if (!exiting || error !== manager.closing.reason) throw error;
  } finally {
    await manager.close();
    if (!exiting) for (const signal of SIGNALS) process.off(signal, onSignal);
  }
}
