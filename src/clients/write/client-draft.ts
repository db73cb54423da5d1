// A client's files with servers added to them, in memory. Each rule is checked by reading the result back.

import { describeRule } from "../../config/describe-rules.ts";
import { comparePolicies, type PolicyDifference } from "../../policy/compare.ts";
import { describeReason } from "../../policy/reason.ts";
import { ANY_NAME } from "../../policy/spelling.ts";
import { isEnabled, type Policy, type ServerTools } from "../../policy/types.ts";
import type { Places } from "../../shared/files/places.ts";
import { arrayOr, type JsonObject, type Patch } from "../../shared/json.ts";
import { patchObject } from "../../shared/patch-object.ts";
import { shorten } from "../../shared/text.ts";
import type { KnownClient } from "../client.ts";
import { chooseUserFile } from "../connect/client-file.ts";
import { ClientRules } from "../connect/client-rules.ts";
import type { ClientFiles } from "../read/client-files.ts";
import { toPlainRules } from "./plain-rules.ts";

/** The patches for each file, in the order in which to save them: rules before the entry that they hold. */
export type FilePatches = Map<string, Patch[]>;

export interface ServerToWrite extends ServerTools {
  entry: JsonObject;
  policy: Policy;
}

/** Each server's patches are built alone. So where two add to one list, the second must keep the items of the first. */
export function joinListPatches(patches: Patch[]): Patch[] {
  const joined = new Map<string, Patch>();

  for (const patch of patches) {
    const key = JSON.stringify(patch.path);
    const earlier = joined.get(key)?.value;
    const value = Array.isArray(earlier)
      ? [...new Set([...earlier, ...arrayOr(patch.value)])]
      : patch.value;

    joined.set(key, { ...patch, value });
  }

  return [...joined.values()];
}

function nameLostRule(difference: PolicyDifference): string {
  if (difference.kind === "switch") return "the switch that turns it off";
  if (difference.kind === "resources") return '"resources": false';
  if (difference.kind === "calls")
    return `the argument rule "${describeRule(difference.layer.rule)}"`;
  if (difference.kind !== "tool" || difference.before.access === "allow")
    return "its many patterns";

  return describeReason(difference.before.because);
}

/** One line for each rule, with the tools that it would stop holding. */
function describeLostRules(looser: PolicyDifference[]): string[] {
  return [...Map.groupBy(looser, nameLostRule)].map(([rule, differences]) => {
    const names = differences.flatMap((each) => (each.kind === "tool" ? each.tool.name : []));
    const tools = new Set(
      names.map((name) => (name.includes(ANY_NAME) ? "tools that aren't known yet" : name)),
    );

    return tools.size > 0
      ? `${rule} (it would stop holding ${shorten([...tools].join(", "), 200)})`
      : rule;
  });
}

export class ClientDraft {
  readonly serversPath: string;
  readonly rulesPath: string;
  readonly #client: KnownClient;
  readonly #places: Places;
  readonly #base: ClientFiles;
  readonly #rulesByFolder = new Map<string, ClientRules>();

  /** `base` has the client's files as they are before any server is added. */
  constructor(client: KnownClient, places: Places, base: ClientFiles) {
    const search = { places, platform: process.platform, files: base };

    this.serversPath = chooseUserFile(client, places);
    this.rulesPath = client.exportFormat.outerRules?.getFile?.(search) ?? this.serversPath;
    this.#client = client;
    this.#places = places;
    this.#base = base;
  }

  #readBack(name: string, patches: FilePatches, cwd: string): Policy {
    const edited = [...patches].map(
      ([path, inFile]) => [path, patchObject(this.#base.read(path), inFile)] as const,
    );
    const files = this.#base.withContents(new Map(edited));

    return new ClientRules(this.#client, { ...this.#places, cwd }, files).readPolicy(name);
  }

  #readRules(cwd: string): ClientRules {
    const rules =
      this.#rulesByFolder.get(cwd) ??
      new ClientRules(this.#client, { ...this.#places, cwd }, this.#base);
    this.#rulesByFolder.set(cwd, rules);

    return rules;
  }

  listKnownProjects(): string[] {
    return this.#readRules(this.#places.dataDir).listKnownProjects();
  }

  readRulesUnderOurEntry(name: string, cwd: string): Policy {
    return this.#readRules(cwd).readRulesUnderOurEntry(name);
  }

  /** Our data folder stands for any folder that has no config of its own. */
  buildPatches(server: ServerToWrite): FilePatches {
    const { name, policy } = server;
    const { exportFormat, connectFormat } = this.#client;
    const { serversPath, rulesPath } = this;
    const rules = toPlainRules(policy, server);

    const entryPatch = {
      path: [...connectFormat.getServerListPath(this.#base.read(serversPath)), name],
      value: { ...server.entry, ...exportFormat.writeEntryRules?.(rules) },
    };
    const entryAlone: FilePatches = new Map([[serversPath, [entryPatch]]]);

    const rulePatches = exportFormat.outerRules?.buildPatches(
      this.#base.read(rulesPath),
      name,
      rules,
    );
    if (!rulePatches?.length) return entryAlone;

    const withRules: FilePatches = new Map([[rulesPath, rulePatches]]);
    withRules.set(serversPath, [...(withRules.get(serversPath) ?? []), entryPatch]);

    // The client may have these rules already. And none that we add may end one of its own.
    const { looser, stricter } = comparePolicies(
      this.#readBack(name, entryAlone, this.#places.dataDir),
      this.#readBack(name, withRules, this.#places.dataDir),
      server,
    );

    return looser.length === 0 && stricter.length > 0 ? withRules : entryAlone;
  }

  /** The rules of `policy` that the client wouldn't apply in this folder. */
  listLostRules(server: ServerTools, policy: Policy, patches: FilePatches, cwd: string): string[] {
    const inClient = this.#readBack(server.name, patches, cwd);

    // A server that doesn't run breaks no rule.
    return isEnabled(inClient)
      ? describeLostRules(comparePolicies(policy, inClient, server).looser)
      : [];
  }
}
