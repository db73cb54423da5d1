// Holds back what a server's new list of tools would free, until the user has reviewed it.

import type { LockItem, RenameItem, ReviewItem } from "../../config/review/items.ts";
import { readLockedServer } from "../../config/review/lock-format.ts";
import {
  createReviewKeyBuilder,
  getReviewedToolsPath,
  isCleared,
  parseReviewedTools,
  type ReviewedTools,
} from "../../config/review/reviewed-tools.ts";
import type { Server, ServerConfig } from "../../config/server.ts";
import { getSkillChoicesPath, NO_CHOICES, parseSkillChoices } from "../../config/skill-choices.ts";
import { createProbeTool } from "../../policy/compare.ts";
import { createDecider } from "../../policy/decide.ts";
import { canBeEscapedByRenaming, filterUnmatched, listNamingRules } from "../../policy/inspect.ts";
import {
  askUntilReviewed,
  findFreedSuccessors,
  type RestrictedTool,
} from "../../policy/review/renames.ts";
import type { Policy } from "../../policy/types.ts";
import type { Catalog, Tool } from "../../shared/catalog.ts";
import type { Places } from "../../shared/files/places.ts";
import { readFileStamp, readTextLeniently } from "../../shared/files/read.ts";
import { toNamespace } from "../../shared/naming.ts";
import { applyLock, createPortableWriter, type MakePortable } from "./lock-check.ts";
import { ToolHistory } from "./tool-history.ts";

type Redact = (server: string, text: string) => string;

/** Keeps the last result for each server, for as long as its inputs are the same objects. */
class LastResults<T> {
  readonly #results = new Map<string, { inputs: unknown[]; result: T }>();

  get(server: string, inputs: unknown[], compute: () => T): T {
    const known = this.#results.get(server);
    if (known?.inputs.every((input, index) => input === inputs[index])) return known.result;

    const result = compute();
    this.#results.set(server, { inputs, result });

    return result;
  }
}

/** Nobody need review a tool that stays hidden anyway. */
function dropHiddenTools(
  items: LockItem[],
  policy: Policy,
  name: string,
  { tools }: Catalog,
): LockItem[] {
  if (items.length === 0) return items;

  const decide = createDecider(policy, { name, tools });
  const hidden = new Set(
    tools.flatMap((tool) => (decide(tool).access === "refuse" ? tool.name : [])),
  );

  return items.filter((item) => item.part !== "tools" || !hidden.has(item.name));
}

/** See `ToolHistory.listEarlierTools` for what an earlier tool's title is. */
const getLabel = ({ tool }: RestrictedTool): string => tool.title ?? "";

/** With no saved history, we can't tell a rule's tool that has gone from one that never existed. So we assume that it has gone. */
function listEarlierTools(
  history: ToolHistory,
  policy: Policy,
  server: { name: string; tools: Tool[] },
): Tool[] {
  const known = history.listEarlierTools(server.tools);
  if (history.isSaved) return known;

  const assumed = filterUnmatched(listNamingRules(policy), server).map(({ rule }) => ({
    ...createProbeTool(rule.tool, false),
    title: rule.tool,
  }));

  return [...known, ...assumed];
}

export class Reviews {
  readonly #places: Places;
  readonly #redact: Redact;
  readonly #histories = new Map<string, ToolHistory>();
  readonly #recorded = new WeakSet<Tool[]>();
  readonly #lockResults = new LastResults<ReturnType<typeof applyLock>>();
  readonly #renameResults = new LastResults<{ config: ServerConfig; items: RenameItem[] }>();
  #reviewed: { text: string | undefined; servers: Record<string, ReviewedTools> } = {
    text: undefined,
    servers: {},
  };

  #skillChoices: ReturnType<typeof parseSkillChoices>;

  constructor(places: Places, redact: Redact) {
    this.#places = places;
    this.#redact = redact;
  }

  /** Reads what the user has reviewed, here or in another process. */
  reload(): void {
    const text = readTextLeniently(getReviewedToolsPath(this.#places));

    if (text !== this.#reviewed.text) this.#reviewed = { text, servers: parseReviewedTools(text) };

    const path = getSkillChoicesPath(this.#places);
    this.#skillChoices = parseSkillChoices(
      readFileStamp(path) ? (readTextLeniently(path) ?? "") : undefined,
    );
  }

  createPortableWriter(server: string): MakePortable {
    return createPortableWriter(this.#places, (text) => this.#redact(server, text));
  }

  recordTools(server: string, tools: Tool[]): ToolHistory {
    const history = this.#histories.get(server) ?? new ToolHistory(this.#places, server);
    this.#histories.set(server, history);

    if (!this.#recorded.has(tools)) history.add(tools, (text) => this.#redact(server, text));
    this.#recorded.add(tools);

    return history;
  }

  findRenames(name: string, policy: Policy, tools: Tool[]): RenameItem[] {
    if (!canBeEscapedByRenaming(policy)) return [];

    const history = this.recordTools(name, tools);
    const reviewed = this.#reviewed.servers[toNamespace(name)] ?? {};
    const listed = new Set(tools.map((tool) => tool.name));
    const buildKey = createReviewKeyBuilder();
    const getReviewKey = (earlier: RestrictedTool): string =>
      buildKey(getLabel(earlier), earlier.file);
    const maySucceed = (earlier: RestrictedTool, tool: Tool): boolean =>
      history.maySucceed(earlier.tool, tool) &&
      !isCleared(reviewed, getReviewKey(earlier), tool.name, listed);

    const successions = findFreedSuccessors(
      policy,
      { name, tools },
      listEarlierTools(history, policy, { name, tools }),
      maySucceed,
    );
    const gone = [...new Set(successions.flatMap(({ earlier }) => earlier))];
    const candidates = tools
      .filter((tool) => gone.some((earlier) => maySucceed(earlier, tool)))
      .map((tool) => tool.name);

    return successions.map(({ tool, earlier }) => ({
      cause: "rename",
      tool: tool.name,
      description: tool.description,
      earlier: [...new Set(earlier.map(getLabel))],
      reviewKeys: earlier.map(getReviewKey),
      candidates,
    }));
  }

  /** The policy as it would hold for these tools, with the questions that a rename adds. */
  addRenameQuestions(name: string, policy: Policy, tools: Tool[]): Policy {
    return askUntilReviewed(policy, this.findRenames(name, policy, tools));
  }

  #askAboutRenames(
    name: string,
    config: ServerConfig,
    listed: Catalog,
  ): { config: ServerConfig; items: RenameItem[] } {
    const items = this.findRenames(name, config.policy, listed.tools);
    if (items.length === 0) return { config, items };

    return { config: { ...config, policy: askUntilReviewed(config.policy, items) }, items };
  }

  /** `server` must have the config that its files give it. */
  apply(server: Server, listed: Catalog | undefined): Server {
    const { name, config, lock } = server;
    const items: ReviewItem[] = server.review?.filter(({ cause }) => cause === "project") ?? [];
    const skillChoices =
      this.#skillChoices && (this.#skillChoices[toNamespace(name)] ?? NO_CHOICES);
    const result = { ...server, listed, catalog: listed, skillChoices };

    if (config && listed) {
      const renames = this.#renameResults.get(name, [config, listed, this.#reviewed], () =>
        this.#askAboutRenames(name, config, listed),
      );

      result.config = renames.config;
      items.push(...renames.items);
    }

    if (config && listed && lock) {
      const locked = this.#lockResults.get(name, [lock.entry, listed], () =>
        applyLock(readLockedServer(lock.entry), listed, this.createPortableWriter(name)),
      );

      result.catalog = locked.catalog;
      items.push(...dropHiddenTools(locked.items, config.policy, name, listed));
    }

    return { ...result, review: items.length > 0 ? items : undefined };
  }
}
