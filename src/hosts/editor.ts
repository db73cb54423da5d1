import type { ChangeSet } from "../changes/change-set.ts";
import { planReversal, type Reversible } from "../changes/undo/plan.ts";
import type { UpdateOptions } from "../changes/update-entry.ts";
import { shellWord } from "../config/describe.ts";
import * as edits from "../config/edits.ts";
import type { Exposure } from "../config/schema.ts";
import { editedAt, type Server, type Source } from "../config/server.ts";
import { type AddOptions, type NewServer, planAdd } from "../features/add/add-servers.ts";
import { moveServer } from "../features/edit/move.ts";
import { planRemove } from "../features/edit/remove.ts";
import { planFix, planUpdate } from "../features/edit/update.ts";
import { moveSecrets } from "../features/keys/plans.ts";
import { adjust, type EditOptions } from "../features/rules/adjust.ts";
import {
  type AskingOptions,
  type AskingScope,
  startAsking,
  stopAsking,
} from "../features/rules/asking.ts";
import * as exposing from "../features/rules/exposing.ts";
import { planProfile } from "../features/rules/save-profile.ts";
import type { Files } from "../runtime/interfaces.ts";
import type { Tool } from "../shared/catalog.ts";
import type { Patch } from "../shared/json.ts";
import type { Fix } from "../shared/problem.ts";
import { Failure } from "../shared/problem.ts";
import { plural } from "../shared/text.ts";

/** Plans every change to the config, and saves none. A key, a `/mcp` verb and a CLI command all end here. */
export class Editor {
  readonly #manager: Files;

  constructor(manager: Files) {
    this.#manager = manager;
  }

  /** In an override, "on" is left unsaid when it can be, or it would outlast the user's turning the server off. */
  setEnabled(name: string, enabled: boolean, options: EditOptions = {}): ChangeSet {
    const server = this.#manager.server(name);
    const { turnedOffBy } = server.config ?? {};
    const to = options.to ?? editedAt(server).source;
    if (enabled && turnedOffBy && !to.overrides) {
      const next = `To turn it on in this project, press p in the manager, or run \`mcp-manager enable ${shellWord(name)} -l\`.`;
      throw new Failure(`${name} is turned off by ${turnedOffBy}`, next);
    }
    return this.#switch(name, enabled, enabled, options);
  }

  /** The second press takes the project's switch away again. */
  toggleInProject(name: string): ChangeSet {
    const enabled = !this.#manager.server(name).config?.enabled;
    return this.#switch(name, enabled, true, { to: this.#manager.targets.project });
  }

  #switch(name: string, enabled: boolean, mayInherit: boolean, options: EditOptions): ChangeSet {
    const changeSet = adjust(
      this.#manager,
      name,
      {
        summary: `${enabled ? "Enabled" : "Disabled"} ${name}`,
        edit: ({ inherited }) =>
          mayInherit && inherited?.enabled === enabled
            ? edits.inheritEnabled
            : edits.setEnabled(enabled),
        names: () => ({ switch: enabled }),
      },
      options,
    );
    const onSaved = (): void => this.#manager.setDormant(name, false);

    return changeSet.map((change) => ({ ...change, onSaved }));
  }

  setExposure(name: string, exposure: Exposure, options: EditOptions = {}): ChangeSet {
    return exposing.setExposure(this.#manager, name, exposure, options);
  }

  /** `keys` are tool names or patterns. With no exposure, they inherit again. */
  setToolExposure(
    name: string,
    keys: string[],
    exposure: Exposure | undefined,
    options: EditOptions = {},
  ): Promise<ChangeSet> {
    return exposing.setToolExposure(this.#manager, name, keys, exposure, options);
  }

  changePattern(
    name: string,
    pattern: string,
    change: exposing.PatternChange,
    options: EditOptions = {},
  ): ChangeSet {
    return exposing.changePattern(this.#manager, name, pattern, change, options);
  }

  /** Makes the server an allow-list of these tools, which are its read-only ones. */
  keepOnly(name: string, tools: Tool[], options: EditOptions = {}): ChangeSet {
    const summary = `Kept only ${plural(tools.length, "read-only tool")} of ${name}`;
    return exposing.allowOnly(this.#manager, name, tools, summary, options);
  }

  /** Ends an allow-list. The tools that weren't on it get this exposure. */
  openAll(name: string, exposure: Exposure, options: EditOptions = {}): ChangeSet {
    return exposing.openAll(this.#manager, name, exposure, false, options);
  }

  setAsking(
    name: string,
    scope: AskingScope,
    asks: boolean,
    options: AskingOptions = {},
  ): Promise<ChangeSet> {
    return asks
      ? startAsking(this.#manager, name, scope, options)
      : stopAsking(this.#manager, name, scope, options);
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

  add(servers: NewServer[], options: AddOptions = {}): ChangeSet {
    return planAdd(this.#manager, servers, options);
  }

  remove(name: string, options: EditOptions = {}): ChangeSet {
    return planRemove(this.#manager, name, options);
  }

  move(name: string, to: Source): ChangeSet {
    return moveServer(this.#manager, name, to);
  }

  moveSecrets(servers: Server[]): ChangeSet {
    return moveSecrets(this.#manager, servers);
  }

  saveProfile(name: string, items: string[], shown: string[] | undefined): ChangeSet {
    return planProfile(this.#manager, name, items, shown);
  }

  reverse(which: Reversible): Promise<ChangeSet> {
    return planReversal(this.#manager, which);
  }
}
