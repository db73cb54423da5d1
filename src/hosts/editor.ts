import type { ChangeSet } from "../changes/change-set.ts";
import { planReversal, type ReversalChoice } from "../changes/undo/plan.ts";
import type { UpdateOptions } from "../changes/update-entry.ts";
import type { Server, Source } from "../config/server.ts";
import { moveServer } from "../features/edit/move.ts";
import { planRemove, type RemoveOptions } from "../features/edit/remove.ts";
import { planFix, planUpdate } from "../features/edit/update.ts";
import { planMoveSecrets } from "../features/keys/plans.ts";
import {
  planArgumentRule,
  planArgumentRuleRemoval,
  type RuleOptions,
} from "../features/rules/argument-rules.ts";
import { type AskingOptions, planAsking } from "../features/rules/asking.ts";
import { planKeepOnly, planOpenAll, planServerExposure } from "../features/rules/expose-server.ts";
import {
  type PatternChange,
  planPatternChange,
  planToolExposure,
} from "../features/rules/expose-tools.ts";
import { planProfileSave } from "../features/rules/save-profile.ts";
import { planStopAsking } from "../features/rules/stop-asking.ts";
import { planProjectToggle, planSwitch } from "../features/rules/switch.ts";
import type { EditOptions } from "../features/rules/targets.ts";
import type { ArgumentRule } from "../policy/arguments/types.ts";
import type { QuestionScope } from "../policy/intents/intent.ts";
import type { ArgumentLayer, Exposure } from "../policy/types.ts";
import type { ConfigContext } from "../runtime/interfaces.ts";
import type { Tool } from "../shared/catalog.ts";
import type { Patch } from "../shared/json.ts";
import type { Fix } from "../shared/problem.ts";

/** The features' edits in one object, which a host loads when it first needs one. Each plans a change, and saves nothing. */
export class Editor {
  readonly #manager: ConfigContext;

  constructor(manager: ConfigContext) {
    this.#manager = manager;
  }

  setEnabled(name: string, enabled: boolean, options: EditOptions = {}): ChangeSet {
    return planSwitch(this.#manager, name, enabled, options);
  }

  toggleInProject(name: string): ChangeSet {
    return planProjectToggle(this.#manager, name);
  }

  setExposure(name: string, exposure: Exposure, options: EditOptions = {}): ChangeSet {
    return planServerExposure(this.#manager, name, exposure, options);
  }

  setToolExposure(
    name: string,
    keys: string[],
    exposure: Exposure | undefined,
    options: EditOptions = {},
  ): Promise<ChangeSet> {
    return planToolExposure(this.#manager, name, keys, exposure, options);
  }

  changePattern(
    name: string,
    pattern: string,
    change: PatternChange,
    options: EditOptions = {},
  ): ChangeSet {
    return planPatternChange(this.#manager, name, pattern, change, options);
  }

  keepOnly(name: string, tools: Tool[], options: EditOptions = {}): ChangeSet {
    return planKeepOnly(this.#manager, name, tools, options);
  }

  openAll(name: string, exposure: Exposure, options: EditOptions = {}): ChangeSet {
    return planOpenAll(this.#manager, name, exposure, false, options);
  }

  setAsking(
    name: string,
    scope: QuestionScope,
    asks: boolean,
    options: AskingOptions = {},
  ): Promise<ChangeSet> {
    const plan = asks ? planAsking : planStopAsking;

    return plan(this.#manager, name, scope, options);
  }

  addArgumentRule(name: string, rule: ArgumentRule, options: RuleOptions = {}): Promise<ChangeSet> {
    return planArgumentRule(this.#manager, name, rule, options);
  }

  removeArgumentRule(name: string, layer: ArgumentLayer): ChangeSet {
    return planArgumentRuleRemoval(this.#manager, name, layer);
  }

  update(
    server: Server,
    summary: string,
    patches: Patch[],
    options: UpdateOptions = {},
  ): Promise<ChangeSet> {
    return planUpdate(this.#manager, server, summary, patches, options);
  }

  mend(server: Server, fix: Fix, path: string | undefined): ChangeSet {
    return planFix(this.#manager, server, fix, path);
  }

  remove(name: string, options: RemoveOptions = {}): ChangeSet {
    return planRemove(this.#manager, name, options);
  }

  move(name: string, to: Source): ChangeSet {
    return moveServer(this.#manager, name, to);
  }

  moveSecrets(servers: Server[]): ChangeSet {
    return planMoveSecrets(this.#manager, servers);
  }

  saveProfile(name: string, items: string[] | undefined, shown: string[] | undefined): ChangeSet {
    return planProfileSave(this.#manager, name, items, shown);
  }

  reverse(which: ReversalChoice): Promise<ChangeSet> {
    return planReversal(this.#manager, which);
  }
}
