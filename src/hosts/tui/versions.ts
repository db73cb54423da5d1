// What the versions screen does, and how the manager answers the questions of an update.

import { computeReleaseKey } from "../../config/release.ts";
import type { Server } from "../../config/server.ts";
import { checkVersions } from "../../features/update/check.ts";
import {
  type OfferedUpdate,
  pinServers,
  type UpdateAnswers,
  type UpdatePrompter,
  type UpdateQuestion,
  updateServers,
} from "../../features/update/flow.ts";
import { findReleaseLookup } from "../../runtime/store/store.ts";
import { getErrorMessage, toProblem } from "../../shared/problem.ts";
import { createPrompter } from "../../shared/prompter.ts";
import { askYesOrNo, type CommandContext, type ScreenHandle } from "./context.ts";
import { FlowForm } from "./flow-form.ts";
import { save } from "./save.ts";
import type { ScreenRoute } from "./store/routes.ts";

type TrialRoute = ScreenRoute<"trial">;

/** Looks up the servers that have no answer yet, or with `isAgain` all of them. Closing the screen cancels it. */
export function lookUpShownVersions(
  { manager, screen, waitInBackground }: CommandContext,
  { isAgain }: { isAgain: boolean },
): Promise<void> {
  const state = manager.store.getState();
  const servers = manager.servers().filter((server) => {
    const lookup = findReleaseLookup(state, server);

    return !lookup || (isAgain && lookup.kind !== "asking");
  });

  return waitInBackground(checkVersions(manager, servers, screen?.signal));
}

function describeStep({ server, offer }: OfferedUpdate): Omit<TrialRoute, "kind" | "outcome"> {
  return { server: server.name, basis: computeReleaseKey(server), from: offer.from, to: offer.to };
}

/** Shows the new version starting, and then what it changes or why it failed. */
class TrialScreen {
  readonly #context: CommandContext;
  readonly #update: OfferedUpdate;
  readonly #screen: ScreenHandle<TrialRoute>;
  readonly #trialEnded = Promise.withResolvers<void>();
  readonly #waiting: Promise<void>;

  constructor(context: CommandContext, update: OfferedUpdate) {
    this.#context = context;
    this.#update = update;
    this.#screen = context.open<TrialRoute>({
      kind: "trial",
      ...describeStep(update),
      outcome: undefined,
    });

    // Keys must work while the trial runs, so that Esc can end it.
    this.#waiting = context.waitInBackground(this.#trialEnded.promise);
  }

  get signal(): AbortSignal {
    return this.#screen.signal;
  }

  /** True when the new version connected, and the user chooses to save it. */
  async showOutcome(outcome: NonNullable<TrialRoute["outcome"]>): Promise<boolean> {
    this.#trialEnded.resolve();
    await this.#waiting;

    this.#screen.update({ outcome });
    const answer = await this.#context.waitInBackground(this.#screen.answer);
    if ("changes" in outcome && answer?.value === "yes") return true;

    const { server, offer } = this.#update;
    this.#context.showMessage(`${server.name} stays at ${offer.from}`);

    return false;
  }
}

function createUpdatePrompter(context: CommandContext, form: FlowForm): UpdatePrompter {
  const { showMessage } = context;
  let runningTrial: TrialScreen | undefined;

  const endTrial = async (outcome: NonNullable<TrialRoute["outcome"]>): Promise<boolean> => {
    const trial = runningTrial;
    runningTrial = undefined;

    return trial?.showOutcome(outcome) ?? false;
  };

  return createPrompter<UpdateQuestion, UpdateAnswers>({
    async "fill-in"({ server, offer, blanks }) {
      if (blanks.length === 0) return () => "";

      const basis = computeReleaseKey(server);
      const values = await form.read({ kind: "update-answers", server: server.name, basis, offer });

      return values && (({ id }) => values[id] ?? "");
    },
    async "start-trial"(question) {
      const route = { kind: "update", ...describeStep(question), runs: question.launch } as const;

      return (await askYesOrNo(context, route)) ? "start" : "cancel";
    },
    "trial-started"(update) {
      runningTrial = new TrialScreen(context, update);

      return runningTrial.signal;
    },
    save: ({ changes }) => endTrial({ changes }),
    "carry-files": () => true,
    // The list of versions shows it already.
    warning: () => {},
    "up-to-date": ({ server }) => showMessage(`${server.name} has nothing newer`, "warn"),
    "already-pinned": ({ server, version }) =>
      showMessage(`${server.name} is pinned at ${version} already`, "warn"),
    async failed({ error }) {
      if (runningTrial) await endTrial({ problem: toProblem(error) });
      else showMessage(getErrorMessage(error), "bad");
    },
  });
}

function runFlow(
  context: CommandContext,
  server: Server,
  flow: typeof updateServers,
): Promise<void> {
  const form = new FlowForm(context);
  const user = createUpdatePrompter(context, form);

  return form.repeatUntilSaved(async () => {
    const changeSet = await flow(context.manager, [server], user);

    return changeSet.length > 0 && save(context, () => changeSet);
  });
}

export const runPin = (context: CommandContext, server: Server): Promise<void> =>
  runFlow(context, server, pinServers);

export const runUpdate = (context: CommandContext, server: Server): Promise<void> =>
  runFlow(context, server, updateServers);
