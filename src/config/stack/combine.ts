// Lays what every source says about a server over the entry that defines it.
import type { RuleFolders } from "../../policy/arguments/types.ts";
import {
  applyExceptions,
  applyOverride,
  intersect,
  restrictByOverride,
} from "../../policy/combine.ts";
import type { Policy, QuestionLayer } from "../../policy/types.ts";
import type { Problem } from "../../shared/problem.ts";
import type { BrokenFile } from "../broken-file.ts";
import type { ConfigFile } from "../file.ts";
import { findReplacementAbove } from "../replaced-above.ts";
import { type Definition, isForOneProject, type Source, toLayerOrigin } from "../server.ts";
import type { Hold } from "../state.ts";
import { activateArgumentRules } from "./argument-rules.ts";
import { findUnreadRestriction } from "./holds.ts";
import { addOuterQuestions, type QuestionSetting } from "./questions.ts";
import { createRestrictionFinder, type Restriction, readRulesEntry } from "./restrictions.ts";
import type { WinningEntry } from "./winning-entry.ts";

interface Stack {
  /** Lowest first. */
  files: ConfigFile[];
  broken: BrokenFile[];
  settings: QuestionSetting[];
  isTrusted(source: Source): boolean;
  folders: RuleFolders;
}

const OVERRIDE_HELP =
  "A project override sets only whether the server runs, and its tools' access and exposure.";

const restrict = (policy: Policy, { source, policy: added }: Restriction): Policy =>
  source.privateTo ? intersect(policy, added) : restrictByOverride(policy, added);

/** The user's own choices for one project outrank its override, which their whole team may have written. */
const outranksOverride = ({ source }: Restriction): boolean => source.privateTo === "project";

/**
 * The policy whose `neverAsk` counts. Each place is narrow enough that it frees no other server of this name.
 * A project's server has it in the private file, a registered one in `restrictions.json`, and any other in its entry.
 */
function findExceptions(own: Policy, source: Source, restrictions: Restriction[]): Policy[] {
  if (source.isFile && !source.project) return [own];

  const isHolder = ({ privateTo, defines }: Source): boolean =>
    source.project ? privateTo === "project" && defines : privateTo === "everywhere";

  return restrictions.filter((each) => isHolder(each.source)).map(({ policy }) => policy);
}

/** The policy that a project's override is laid over. */
function buildInheritedPolicy(
  own: Policy,
  winner: WinningEntry,
  restrictions: Restriction[],
  stack: Stack,
): Policy {
  const { source } = winner.server.origin;
  const isUsersQuestion = ({ scope, file }: QuestionLayer): boolean =>
    scope !== "private" &&
    (scope === "setting" || source.project !== undefined) &&
    !stack.files.some((each) => each.source.path === file && each.source.project);

  let policy = addOuterQuestions(own, winner, stack.settings);

  for (const exceptions of findExceptions(own, source, restrictions))
    policy = applyExceptions(policy, exceptions, isUsersQuestion);

  policy = restrictions
    .filter((restriction) => !outranksOverride(restriction))
    .reduce(restrict, policy);

  // The project's own entry outranks the folders above, as its override does.
  const isTurnedOnHere = own.enabled === true && source.overrides;

  return isTurnedOnHere ? { ...policy, enabled: true, turnedOffBy: undefined } : policy;
}

export function createCombiner(stack: Stack): (winner: WinningEntry) => Definition {
  const { files, broken, settings, isTrusted } = stack;
  const trustedFiles = files.filter(({ source }) => isTrusted(source));
  const findRestrictions = createRestrictionFinder(files, isTrusted);

  return (winner) => {
    const { server, shadowed, overrides } = winner;
    const restrictions = findRestrictions(server).filter(
      ({ source }) => source !== overrides[0]?.source,
    );

    const definition: Definition = {
      ...server,
      shadows: shadowed.map(({ origin, raw }) => ({ ...origin, raw })),
      override: overrides.at(-1),
      privateEntries: restrictions.flatMap(
        ({ source, entry }) => (source.privateTo && entry) || [],
      ),
    };
    if (!server.config || !server.trusted) return definition;

    const inherited = buildInheritedPolicy(server.config.policy, winner, restrictions, stack);
    const warnings = [...server.warnings];
    let policy = inherited;

    for (const { raw, source } of overrides) {
      const reading = readRulesEntry(raw, toLayerOrigin(source, "override"));
      if (reading.problem) return { ...definition, config: undefined, problem: reading.problem };

      policy = applyOverride(server.name, policy, reading.policy);
      warnings.push(...reading.ignored.map(({ summary }) => ({ summary, next: OVERRIDE_HELP })));
    }

    policy = restrictions.filter(outranksOverride).reduce(restrict, policy);

    const unread = restrictions.find(({ problem }) => problem)?.problem;
    const hold =
      toHold(findUnreadRestriction(winner, trustedFiles, broken, settings)) ??
      (isForOneProject(server.origin.source)
        ? undefined
        : findReplacementAbove(server, trustedFiles)) ??
      toHold(unread && { ...unread, fix: undefined });

    const complete = (unfinished: Policy): Policy =>
      activateArgumentRules(unfinished, server.origin.source, files, stack.folders);

    return {
      ...definition,
      config: { ...server.config, policy: complete(policy) },
      inherited: complete(inherited),
      hold,
      warnings,
    };
  };
}

const toHold = (problem: Problem | undefined): Hold | undefined =>
  problem && { kind: "held", problem };
