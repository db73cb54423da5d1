// Changes to a whole server's exposure, and to its allow-list.

import { addNotes, type ChangeSet, type Outcome } from "../../changes/change-set.ts";
import { filterPiNotes } from "../../config/pi-built-in.ts";
import { toServerTools } from "../../config/server.ts";
import { isAllowList, listSavedExposures } from "../../policy/exposure.ts";
import { findExposureLimits } from "../../policy/inspect.ts";
import type { Intent } from "../../policy/intents/intent.ts";
import { listListLayers } from "../../policy/layers.ts";
import type { Exposure, Policy } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { getToolEffect, type Tool } from "../../shared/catalog.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { plural } from "../../shared/text.ts";
import { findDefinition, getPolicy } from "./edit-rules.ts";
import { noteOverruled } from "./overruled.ts";
import { planIntent } from "./plan-intent.ts";
import type { EditOptions } from "./targets.ts";

const showOpenAllCommand = (name: string, exposure: Exposure): string =>
  `\`mcp-manager expose ${quoteShellWord(name)} ${exposure} '*'\``;

/** Says which rules keep a server's tools from the exposure that it was given. */
function explainExposure(
  { places }: ConfigContext,
  name: string,
  exposure: Exposure,
  { loadConfig }: Outcome,
): string[] {
  const server = findDefinition(loadConfig(), name);
  if (!server?.config) return [];

  const { policy } = server.config;
  const { openingRules, hasHidingStar, hiddenBy } = findExposureLimits(policy);
  const command = showOpenAllCommand(name, exposure);
  const notes: string[] = [];

  if (exposure === "hidden") {
    if (openingRules === 0 || hiddenBy) return [];

    return [
      `Some tools of ${name} stay exposed, by ${plural(openingRules, "rule")} in "toolExposure". Hide ${name} again to hide those tools too.`,
    ];
  }

  if (isAllowList(policy))
    notes.push(`Tools that aren't on its allow-list stay hidden. ${command} exposes them.`);
  else if (hasHidingStar)
    notes.push(`The rule "*" still hides the tools of ${name}. ${command} exposes them.`);

  const inheritsList = server.override && server.inherited && isAllowList(server.inherited);
  const hasOnlyAList = !isAllowList(policy) && listListLayers(policy).some(({ keeps }) => keeps);

  if (inheritsList || hasOnlyAList) notes.push(...filterPiNotes(places, ["would expose them all"]));
  if (hiddenBy && !isAllowList(policy)) notes.push(`${hiddenBy} still hides ${name}.`);

  return notes;
}

/** No exposure would give it a tool, since none is listed and no list is saved. */
function isEmptyAllowList(policy: Policy): boolean {
  const { isHidden, openingRules, hasSavedList } = findExposureLimits(policy);

  return isAllowList(policy) && isHidden && openingRules === 0 && !hasSavedList;
}

export function planServerExposure(
  context: ConfigContext,
  name: string,
  exposure: Exposure,
  options: EditOptions,
): ChangeSet {
  const server = context.server(name);
  const policy = getPolicy(server);

  const inheritsTools =
    server.override && server.inherited && findExposureLimits(server.inherited).openingRules > 0;

  if (exposure !== "hidden" && isEmptyAllowList(policy) && !inheritsTools)
    throw new Failure(
      `${name} is an allow-list with no tools on it`,
      `Expose some by name, or all with ${showOpenAllCommand(name, exposure)}.`,
    );

  const summary = isAllowList(policy)
    ? `Made the listed tools of ${name} ${exposure}`
    : `Made ${name} ${exposure}`;
  const changeSet = planIntent(
    context,
    name,
    summary,
    { kind: "expose-server", exposure },
    options,
  );

  return addNotes(changeSet, (outcome) => explainExposure(context, name, exposure, outcome));
}

/** Ends an allow-list. With `movesListed`, the listed tools get the exposure too. */
export function planOpenAll(
  context: ConfigContext,
  name: string,
  exposure: Exposure,
  movesListed: boolean,
  options: EditOptions,
): ChangeSet {
  const intent: Intent = { kind: "open-all", exposure, movesListed };
  const changeSet = planIntent(
    context,
    name,
    `Opened all tools of ${name}, as ${exposure}`,
    intent,
    options,
  );

  return noteOverruled(
    context,
    changeSet,
    name,
    exposure,
    (_, { access }) => movesListed || access === "refuse",
  );
}

/**
 * These tools keep the exposure that they have. All others, also future ones, are hidden.
 * If the server marks them all read-only, each runs only for as long as it has that mark.
 */
export function planKeepOnly(
  context: ConfigContext,
  name: string,
  tools: Tool[],
  options: EditOptions,
): ChangeSet {
  const server = context.server(name);

  const createIntent = (policy: Policy): Intent => ({
    kind: "keep-only",
    tools: listSavedExposures(policy, toServerTools(server), tools),
    needsReadOnlyMark:
      tools.length > 0 && tools.every((tool) => getToolEffect(tool) === "read-only"),
  });

  // What this project's override says of a tool must not be copied into the defining file, nor be lost here.
  const here = createIntent(getPolicy(server));
  const everywhere = createIntent(server.inherited ?? getPolicy(server));
  const summary = `Kept only ${plural(tools.length, "read-only tool")} of ${name}`;

  return planIntent(context, name, summary, everywhere, options, here);
}
