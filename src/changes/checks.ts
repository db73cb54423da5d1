// What stops a change before anything is written.

import type { Config } from "../config/loader.ts";
import { readSavedTrust } from "../config/trust.ts";
import { comparePolicies } from "../policy/compare.ts";
import {
  describeLoosening,
  isLooseningAllowed,
  joinAllowedLoosenings,
} from "../policy/differences.ts";
import type { Policy } from "../policy/types.ts";
import { checkKeyLength } from "../secrets/keys/draft.ts";
import { fingerprint } from "../shared/json.ts";
import { toNamespace } from "../shared/naming.ts";
import { Failure } from "../shared/problem.ts";
import { quoteShellWord } from "../shared/shell-quote.ts";
import type { ChangeSet } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";
import type { Draft } from "./draft.ts";

/** The project must be trusted or refused before this change. */
export class TrustNeeded extends Failure {}

/** The change would end a restriction that the user didn't name. */
export class WouldLiftRestriction extends Failure {}

/** Pi trusts an undecided folder without asking when .pi/mcp.json appears in it, which would unlock its .mcp.json. */
export function wouldMakePiTrust({ targets, places, store }: ChangeContext, draft: Draft): boolean {
  const createsFile = draft.files.some(
    ({ path, stored, after }) =>
      path === targets.project.path && stored === undefined && after !== undefined,
  );
  const { trusted, by } = store.getState().trust;

  if (!createsFile || (trusted && by !== "flag")) return false;

  return readSavedTrust(places) === undefined;
}

function compareConfigs(
  context: ChangeContext,
  changeSet: ChangeSet,
  before: Config,
  after: Config,
): void {
  const loosenings = Map.groupBy(
    changeSet.flatMap(({ mayLoosen = [] }) => (mayLoosen === "anything" ? [] : mayLoosen)),
    ({ server }) => toNamespace(server),
  );
  const renames = new Map(changeSet.map(({ renames }) => [renames?.from, renames?.to]));
  const serversAfter = new Map(after.servers.map((server) => [toNamespace(server.name), server]));

  for (const { name, config, trusted } of before.servers) {
    const next = serversAfter.get(toNamespace(renames.get(name) ?? name));

    if (!config || !trusted || !next?.config) continue;
    if (next.name === name && fingerprint(next.config.policy) === fingerprint(config.policy))
      continue;

    const { listed, review = [] } = context.store.getState().servers.get(name) ?? {};
    const tools = listed?.tools ?? [];

    // A rule for a tool that has gone is what makes its successor ask.
    const awaitsReview = next.name === name && review.some(({ cause }) => cause === "rename");
    const asItHolds = (policy: Policy): Policy =>
      awaitsReview ? context.addRenameQuestions(name, policy, tools) : policy;

    const named = joinAllowedLoosenings(
      (loosenings.get(toNamespace(name)) ?? []).map((loosening) => loosening.name(before)),
    );
    const { looser } = comparePolicies(
      asItHolds(config.policy),
      asItHolds(next.config.policy),
      { name, tools },
      next.name,
    );
    const unnamed = looser.find((example) => !isLooseningAllowed(example, named));

    if (unnamed)
      throw new WouldLiftRestriction(
        `That would also ${describeLoosening(name, unnamed)}`,
        awaitsReview
          ? `Nothing was changed. Run \`mcp-manager review ${quoteShellWord(name)}\` first.`
          : "Nothing was changed. Change that rule first.",
      );
  }
}

/** A crash can stop the writing after any file, so each of those states is checked too. */
function refuseUnnamedLifts(context: ChangeContext, changeSet: ChangeSet, draft: Draft): void {
  if (changeSet.every(({ mayLoosen }) => mayLoosen === "anything")) return;

  for (const [index, file] of draft.files.entries()) {
    if (!file.source || file.stored === file.after) continue;

    compareConfigs(
      context,
      changeSet,
      draft.loadConfig(file, 0),
      draft.loadConfig(file, index + 1),
    );
  }
}

export function checkChange(context: ChangeContext, changeSet: ChangeSet, draft: Draft): void {
  for (const edit of changeSet.flatMap(({ secrets = [] }) => secrets))
    if (edit.kind === "add") checkKeyLength(edit.key);

  refuseUnnamedLifts(context, changeSet, draft);
}
