// A move or a rename must change no tool's access.

import { addNotes, type ChangeSet, type FileEdit } from "../../changes/change-set.ts";
import { removePrivateExceptions, restrictPrivately } from "../../changes/private-rules.ts";
import { describeRule } from "../../config/describe-rules.ts";
import type { Config } from "../../config/loader.ts";
import { type Server, type Source, toServerTools } from "../../config/server.ts";
import { isAllowRule, isSameRule } from "../../policy/arguments/layers.ts";
import { describeSettingException } from "../../policy/carry.ts";
import { comparePolicies } from "../../policy/compare.ts";
import { describeStricter } from "../../policy/differences.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import type { Policy } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";

/**
 * In the user's file, a server's own `approveTools` takes the place of their setting. In a project's file it can't.
 * So the user's choice goes into their private file for the project.
 */
export function planSettingException(
  context: ConfigContext,
  server: Server,
  to: Source,
): FileEdit[] {
  const { name, raw, origin, config } = server;
  if (origin.source.project || !to.project || !config) return [];

  const rules = describeSettingException(readDraftPolicy(raw), config.policy.fallback);

  return rules ? [restrictPrivately(context, context.targets.private, name, rules)] : [];
}

/** Left behind, they would free the next server of this name that the project defines. */
export function planExceptionRemoval(
  context: ConfigContext,
  { name, origin, privateEntries = [] }: Server,
  to: Source,
): FileEdit[] {
  const source = context.targets.private;
  const hasEntry = privateEntries.some((entry) => entry.source.path === source.path);
  const leavesProject = origin.source.project && !to.project && !to.privateTo;

  return hasEntry && leavesProject ? [removePrivateExceptions(context, source, name)] : [];
}

/** Adds a note that names the tools which are held more strictly after a move or a rename. */
export function noteStricterTools(
  context: ConfigContext,
  changeSet: ChangeSet,
  server: Server,
  newName: string = server.name,
): ChangeSet {
  const findPolicy = ({ servers }: Config, name: string): Policy | undefined =>
    servers.find((each) => each.name === name)?.config?.policy;

  // The session's profile is no part of the files, so both sides are read without it.
  const before = findPolicy(context.loadDraft({ texts: new Map() }, false), server.name);

  return addNotes(changeSet, ({ loadConfig }) => {
    const after = findPolicy(loadConfig(), newName);
    if (!before || !after) return [];

    const { stricter } = comparePolicies(before, after, toServerTools(server), newName);

    return [...describeStricter(newName, stricter), ...describeDroppedAllowRules(before, after)];
  });
}

/** A project's allow rule is no exception to the user's questions. In the user's file it would become one. */
function describeDroppedAllowRules(before: Policy, after: Policy): string[] {
  const kept = after.layers.filter(isAllowRule);

  return before.layers
    .filter(isAllowRule)
    .filter((layer) => !kept.some((other) => isSameRule(layer, other)))
    .map(
      ({ rule }) =>
        `The rule "${describeRule(rule)}" is left out, because there it would end a question that you get today. \`mcp-manager rule\` adds it again.`,
    );
}
