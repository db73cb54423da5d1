// One server of a session. Each has a manager of its own, because a manager has one environment,
// and each server must start with that of the caller who first uses it.

import { isDeepStrictEqual } from "node:util";
import { PAUSED_VARIABLE, PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { alwaysAllow } from "../../features/rules/always-allow.ts";
import { Manager } from "../../runtime/manager.ts";
import { unlessAborted } from "../../shared/abort.ts";
import type { Environment } from "../../shared/files/places.ts";
import { findPlaces } from "../../shared/files/places.ts";
import { Failure } from "../../shared/problem.ts";
import { createTerminalHost } from "../cli/host.ts";
import type { ShellCaller } from "../cli/operations.ts";
import type { CallerContext } from "./messages.ts";
import { SESSION_VARIABLE } from "./records.ts";
import { listDifferingVariables } from "./variables.ts";

const CHOICE_VARIABLES = [PROFILE_VARIABLE, PAUSED_VARIABLE];

/** What a caller chooses for one command. Unlike keys, these may change while a server runs. */
const describeChoices = ({ env, approve }: CallerContext): string =>
  JSON.stringify([approve, ...CHOICE_VARIABLES.map((name) => env[name])]);

interface Keeper {
  manager: Manager;
  /** The manager reads it at each reload. */
  context: CallerContext;
}

/** A server that runs mcp-manager itself must not call back into this session. */
const withoutSession = ({ [SESSION_VARIABLE]: _, ...env }: Environment): Environment => env;

function createKeeper(caller: CallerContext): Keeper {
  const env = withoutSession(caller.env);
  const context = { env, approve: caller.approve };
  const host = createTerminalHost(findPlaces(process.cwd(), env), undefined);
  const trust = (): { flag: boolean | undefined } => ({ flag: context.approve });

  return {
    context,
    manager: new Manager({ ...host, name: "a shell session", trust }, alwaysAllow),
  };
}

export class KeptServer {
  readonly #name: string;
  readonly #session: string;
  readonly #requests = new Set<Promise<unknown>>();
  #keeper: Keeper | undefined;
  #admissions: Promise<unknown> = Promise.resolve();
  #hasRun = false;

  constructor(name: string, session: string) {
    this.#name = name;
    this.#session = session;
  }

  get isRunning(): boolean {
    const kind = this.#keeper?.manager.store.getState().servers.get(this.#name)?.state.kind;

    return kind === "connected" || kind === "connecting";
  }

  /** Requests with the same choices run side by side. Others wait, since a manager has one profile at a time. */
  run<T>(
    context: CallerContext,
    caller: ShellCaller,
    work: (manager: Manager) => Promise<T>,
  ): Promise<T> {
    const admitted = this.#admissions.then(async () => {
      const manager = await this.#admit(context, caller);
      caller.signal?.throwIfAborted();

      const result = work(manager);
      const settled = result
        .catch(() => {})
        .finally(() => {
          this.#hasRun ||= this.isRunning;
          this.#requests.delete(settled);
        });
      this.#requests.add(settled);

      return { result };
    });
    this.#admissions = admitted.catch(() => {});

    return admitted.then(({ result }) => result);
  }

  async #admit(context: CallerContext, caller: ShellCaller): Promise<Manager> {
    this.#keeper ??= createKeeper(context);

    const keeper = this.#keeper;
    const { manager } = keeper;

    if (describeChoices(keeper.context) !== describeChoices(context))
      await this.#changeChoices(keeper, context, caller);

    manager.reload();
    await manager.applyOutsideChanges();

    const differing = listDifferingVariables(
      manager.server(this.#name),
      keeper.context.env,
      context.env,
    );
    const isInUse = this.isRunning || this.#requests.size > 0;

    if (differing.length > 0 && isInUse)
      throw new Failure(
        `In the session ${this.#session}, ${this.#name} was started with another ${differing.join(", ")} than yours, so nothing was sent`,
        `Use another --session, or run \`mcp-manager session end ${this.#session}\` to start afresh.`,
      );

    // A server that must start anyway gets all of this caller's environment, such as a corrected PATH.
    const hasOtherEnv = !isDeepStrictEqual(keeper.context.env, withoutSession(context.env));

    return hasOtherEnv && !isInUse ? this.#replaceKeeper(context, caller) : manager;
  }

  async #changeChoices(keeper: Keeper, context: CallerContext, caller: ShellCaller): Promise<void> {
    // A profile that leaves the server out refuses this caller. It must not stop the server for the others.
    const { manager: probe } = createKeeper(context);

    try {
      probe.checkRunnable(this.#name);
    } finally {
      await probe.close();
    }

    if (this.#requests.size > 0)
      caller.onNotice?.(
        `Waiting for a call to ${this.#name} that has another profile or trust than yours.`,
      );

    await unlessAborted(Promise.all(this.#requests), caller.signal);

    keeper.context.approve = context.approve;
    for (const name of CHOICE_VARIABLES) keeper.context.env[name] = context.env[name];
  }

  async #replaceKeeper(context: CallerContext, caller: ShellCaller): Promise<Manager> {
    await this.#keeper?.manager.close();
    this.#keeper = createKeeper(context);

    if (this.#hasRun)
      caller.onRestart?.(
        `${this.#name} has stopped since its last use. What it held only in memory is gone.`,
      );
    this.#hasRun = false;

    return this.#keeper.manager;
  }

  /** Stops the server soon after it is turned off, or its project loses trust. */
  async followConfig(): Promise<void> {
    if (this.isRunning) await this.#keeper?.manager.applyOutsideChanges();
  }

  async close(): Promise<void> {
    await this.#keeper?.manager.close();
  }
}
