// Turns a server on or off.

import type { ChangeSet } from "../../changes/change-set.ts";
import { readPrivateProject } from "../../config/private-files.ts";
import { isTurnedOn } from "../../config/server.ts";
import type { Intent } from "../../policy/intents/intent.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { planIntent } from "./plan-intent.ts";
import { type EditOptions, findRuleTargets } from "./targets.ts";

type Switch = Extract<Intent, { kind: "switch" }>;

/** Throws when another file turns the server off, and this edit can't outrank that file. */
function checkCanTurnOn(
  context: ConfigContext,
  name: string,
  intent: Switch,
  options: EditOptions,
): void {
  const server = context.server(name);
  const turnedOffBy = server.config?.policy.turnedOffBy;
  if (!turnedOffBy) return;

  if (turnedOffBy.awaitsReview)
    throw new Failure(
      `This project's files would lift a restriction on ${name}, and you haven't reviewed that`,
      `Run \`mcp-manager review ${quoteShellWord(name)}\`.`,
    );

  const { main, others } = findRuleTargets(context.targets, server, intent, options);
  const isAnotherFolders =
    turnedOffBy.scope === "private" && turnedOffBy.file !== context.targets.restrictions.path;

  if (others.some(({ path }) => path === turnedOffBy.file) || (main.overrides && !isAnotherFolders))
    return;

  throw new Failure(
    `${name} is turned off by ${turnedOffBy.file}`,
    isAnotherFolders
      ? `Run this in ${readPrivateProject(turnedOffBy.file)}, which that file is for.`
      : `To turn it on in this project, press p in the manager, or run \`mcp-manager enable ${quoteShellWord(name)} -l\`.`,
  );
}

function planSwitchIntent(
  context: ConfigContext,
  name: string,
  intent: Switch,
  options: EditOptions,
): ChangeSet {
  if (intent.enabled) checkCanTurnOn(context, name, intent, options);

  const summary = `${intent.enabled ? "Enabled" : "Disabled"} ${name}`;
  const onSaved = (): void => context.setDormant(name, false);

  return planIntent(context, name, summary, intent, options).map((change) => ({
    ...change,
    onSaved,
  }));
}

export function planSwitch(
  context: ConfigContext,
  name: string,
  enabled: boolean,
  options: EditOptions,
): ChangeSet {
  return planSwitchIntent(context, name, { kind: "switch", enabled, mayInherit: enabled }, options);
}

/** Doing this twice takes the project's switch away again. */
export function planProjectToggle(context: ConfigContext, name: string): ChangeSet {
  const intent: Switch = {
    kind: "switch",
    enabled: !isTurnedOn(context.server(name)),
    mayInherit: true,
  };

  return planSwitchIntent(context, name, intent, { to: context.targets.project });
}
