// Prepares a policy for being written into another entry.
import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "../shared/json.ts";
import { ARGUMENT_RULES_FIELD, isAllowRule } from "./arguments/layers.ts";
import { removeLayers } from "./combine.ts";
import { QUESTIONS_FIELD } from "./fields.ts";
import { canBeExceptionTo, listItemsAbout } from "./intents/questions.ts";
import {
  createQuestionLayer,
  listQuestionLayers,
  restrictsSomething,
  withExposure,
} from "./layers.ts";
import type { ArgumentLayer, Policy, QuestionLayer } from "./types.ts";

export const hasQuestionField = (policy: Policy): boolean => listQuestionLayers(policy).length > 0;

/** `"approveTools": false` would take the place of the user's setting. */
export const dropEmptyQuestions = (policy: Policy): Policy =>
  removeLayers(policy, (layer) => layer.kind === "questions" && !restrictsSomething(layer));

/** Only the user may make exceptions to their questions, and only in their own files. */
export const dropExceptions = (policy: Policy): Policy => ({ ...policy, neverAsk: undefined });

/** What is left of a policy that comes from outside, such as from a README. */
export function takeOnlyRestrictions(policy: Policy): Policy {
  return {
    ...dropExceptions(dropEmptyQuestions(removeLayers(policy, isAllowRule))),
    resources: policy.resources === false ? false : undefined,
  };
}

/** Leaves out that the server is on, and how its open tools reach the model. */
export function dropOpenExposure(policy: Policy): Policy {
  const { exposure } = policy.exposure;
  const rules = {
    ...policy.exposure,
    exposure: exposure === "hidden" ? exposure : undefined,
    directTools: undefined,
  };

  return withExposure({ ...policy, enabled: policy.enabled === false ? false : undefined }, rules);
}

/** Takes out what the settings and MCP_DIRECT_TOOLS have added. `own` is the policy of the entry alone. */
export function takeOwnDirectTools(policy: Policy, own: Policy): Policy {
  return {
    ...policy,
    exposure: {
      ...policy.exposure,
      directTools: own.exposure.directTools,
      forcedDirect: undefined,
    },
  };
}

/**
 * An entry's own `approveTools` takes the place of the setting, so it must ask whatever that asks.
 * `allowRules` are those that were exceptions to the setting already. No other may become one.
 */
export function keepSettingQuestions(
  policy: Policy,
  setting: QuestionLayer,
  allowRules: ArgumentLayer[],
  server: string,
  isServer: (name: string) => boolean,
): Policy {
  const items = listItemsAbout(setting, server, isServer);
  if (items.length === 0) return policy;

  const asking = dropEmptyQuestions(policy);
  const layer = { ...createQuestionLayer(items, policy.origin), allowRules };
  if (hasQuestionField(asking)) return { ...asking, layers: [...asking.layers, layer] };

  return removeLayers(
    asking,
    (each) => isAllowRule(each) && !canBeExceptionTo(layer, each, server),
  );
}

/** A README that is pasted again has the entry's questions once more. They must not end the user's exceptions to them. */
export function dropRepeatedQuestions(added: Policy, previous: Policy): Policy {
  const excepted = listQuestionLayers(previous).filter(({ allowRules }) => allowRules?.length);

  return removeLayers(
    added,
    (layer) =>
      layer.kind === "questions" &&
      excepted.some(({ items }) => isDeepStrictEqual(items, layer.items)),
  );
}

/**
 * The private entry that lets a server's own questions stand in for the user's setting. Undefined when none is needed.
 * It repeats those questions, so that they hold even if somebody takes them out of the project's file.
 */
export function describeSettingException(
  own: Policy,
  setting: QuestionLayer | undefined,
): JsonObject | undefined {
  const [questions] = listQuestionLayers(own);
  const asks = setting !== undefined && restrictsSomething(setting);
  const allowRules = asks ? own.layers.filter(isAllowRule).map(({ rule }) => rule) : [];

  const withRules = allowRules.length > 0 ? { [ARGUMENT_RULES_FIELD]: allowRules } : undefined;
  if (!questions) return own.neverAsk ? { neverAsk: own.neverAsk, ...withRules } : withRules;

  return asks ? { neverAsk: ["*"], [QUESTIONS_FIELD]: questions.items, ...withRules } : undefined;
}

/** The policy with the setting's questions as they stand in `inForce`. Undefined when those have no exceptions added. */
export function carryExceptions(
  policy: Policy,
  inForce: Policy,
  setting: QuestionLayer,
): Policy | undefined {
  const excepted = listQuestionLayers(inForce).find(
    ({ scope, file, items }) =>
      scope === "setting" && file === setting.file && items.length > setting.items.length,
  );
  if (!excepted) return undefined;

  const layer = createQuestionLayer(
    restrictsSomething(excepted) ? excepted.items : [],
    policy.origin,
  );

  return { ...policy, layers: [...policy.layers, { ...layer, allowRules: excepted.allowRules }] };
}
