// Applies what the user asked for to the policy of one entry.
import { isDeepStrictEqual } from "node:util";
import {
  attachAllowRules,
  createArgumentLayer,
  isSameRule,
  listArgumentLayers,
} from "../arguments/layers.ts";
import type { ArgumentRule } from "../arguments/types.ts";
import { removeLayers } from "../combine.ts";
import { type AllowedLoosening, EVERY_TOOL } from "../differences.ts";
import { matchAnySpelling } from "../spelling.ts";
import { hidesEveryTool } from "../table.ts";
import { isEnabled, type Layer, type Policy, WRITES } from "../types.ts";
import { exposeServer, keepOnly, openAll } from "./expose-server.ts";
import { exposeTools, movePattern, replacePattern } from "./expose-tools.ts";
import type { Intent, QuestionScope, Subject } from "./intent.ts";
import { addQuestions, editQuestions, removeQuestions } from "./questions.ts";

/** In an override, "on" is left unsaid when it can be, or it would outlast the user's turning the server off. */
function setSwitch(
  policy: Policy,
  { inherited }: Subject,
  enabled: boolean,
  mayInherit: boolean,
): Policy {
  const isImplied =
    policy.origin.scope === "private"
      ? enabled
      : mayInherit && inherited && isEnabled(inherited) === enabled;

  return { ...policy, enabled: isImplied ? undefined : enabled };
}

const hasRule = (layer: Layer, rule: ArgumentRule | undefined): boolean =>
  layer.kind === "argument" && isDeepStrictEqual(layer.rule, rule);

function addArgumentRule(
  policy: Policy,
  rule: ArgumentRule,
  replaces: ArgumentRule | undefined,
): Policy {
  const added = createArgumentLayer(rule, policy.origin);
  const rest = removeLayers(policy, (layer) => hasRule(layer, replaces));
  if (listArgumentLayers(rest).some((layer) => isSameRule(layer, added))) return rest;

  const replacedAt = policy.layers.findIndex((layer) => hasRule(layer, replaces));
  const at = replacedAt < 0 ? rest.layers.length : replacedAt;

  return { ...rest, layers: rest.layers.toSpliced(at, 0, added) };
}

/** `policy` is that of one entry alone, as `readPolicy` gives it. */
export function applyIntent(policy: Policy, intent: Intent, subject: Subject): Policy {
  // Whichever questions the entry has afterwards, its allow rules are exceptions to them.
  return attachAllowRules(changePolicy(policy, intent, subject), () => true);
}

function changePolicy(policy: Policy, intent: Intent, subject: Subject): Policy {
  switch (intent.kind) {
    case "add-argument-rule":
      return addArgumentRule(policy, intent.rule, intent.replaces);
    case "remove-argument-rule":
      return removeLayers(policy, (layer) => hasRule(layer, intent.rule));
    case "switch":
      return setSwitch(policy, subject, intent.enabled, intent.mayInherit);
    case "expose-server":
      return exposeServer(policy, subject, intent.exposure);
    case "expose-tools":
      return exposeTools(policy, subject, intent.keys, intent.exposure);
    case "replace-pattern":
      return replacePattern(policy, subject, intent.pattern, intent.rule);
    case "move-pattern":
      return movePattern(policy, subject, intent.pattern, intent.step);
    case "keep-only":
      return keepOnly(policy, subject, intent.tools, intent.needsReadOnlyMark);
    case "open-all":
      return openAll(policy, subject, intent.exposure, intent.movesListed);
    case "ask":
      return editQuestions(policy, subject, (items) =>
        addQuestions(items, intent.scope, intent.withWrites ?? false, subject.name),
      );
    case "stop-asking":
      return editQuestions(policy, subject, (items) =>
        removeQuestions(items, intent.scope, subject),
      );
    case "never-ask":
      return { ...policy, neverAsk: [...new Set([...(policy.neverAsk ?? []), ...intent.keys])] };
  }
}

/** Whether it is saved as a restriction. Asking counts, although "writes" can replace "every tool". */
export function isRestricting(intent: Intent): boolean {
  switch (intent.kind) {
    case "switch":
      return !intent.enabled;
    case "expose-server":
    case "expose-tools":
      return intent.exposure === "hidden";
    case "add-argument-rule":
      return intent.rule.access !== "allow";
    default:
      return intent.kind === "keep-only" || intent.kind === "ask";
  }
}

function nameTools(server: string, scope: QuestionScope): AllowedLoosening {
  if (!Array.isArray(scope)) return EVERY_TOOL;

  const match = matchAnySpelling(server, scope);

  return { tool: (name) => match(name) !== undefined };
}

/** What the intent may make freer. `before` is the server's whole policy. */
export function findAllowedLoosening(
  intent: Intent,
  server: string,
  before: Policy | undefined,
): AllowedLoosening {
  switch (intent.kind) {
    case "switch":
      return { switch: intent.enabled };
    case "expose-server": {
      const wasHidden = before?.layers.some(
        (layer) => layer.kind === "table" && hidesEveryTool(layer.table),
      );

      return wasHidden && intent.exposure !== "hidden" ? EVERY_TOOL : {};
    }
    case "expose-tools":
      return intent.exposure === "hidden" ? {} : nameTools(server, intent.keys);
    case "replace-pattern":
      return nameTools(server, [intent.pattern, intent.rule[0]]);
    case "move-pattern":
      return nameTools(server, [intent.pattern]);
    case "keep-only":
      return {};
    case "open-all":
      return EVERY_TOOL;
    case "ask":
      // Choosing "writes" takes the place of an earlier choice of "every tool".
      return intent.scope === WRITES || intent.withWrites ? EVERY_TOOL : {};
    case "stop-asking":
      return nameTools(server, intent.scope);
    case "never-ask":
      return nameTools(server, intent.keys);
    case "add-argument-rule":
      return {
        argumentRule: (layer) => hasRule(layer, intent.rule) || hasRule(layer, intent.replaces),
      };
    case "remove-argument-rule":
      return { argumentRule: (layer) => hasRule(layer, intent.rule) };
  }
}
