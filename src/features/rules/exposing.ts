import { addNotes, type ChangeSet, type Outcome } from "../../changes/change-set.ts";
import { shellWord } from "../../config/describe.ts";
import { type Standing, standingJudge } from "../../config/exposure.ts";
import type { Named } from "../../config/lifts.ts";
import { describeReason } from "../../config/reason.ts";
import { hidingKeys, isAllowList, listsExceptions, openingKeys } from "../../config/rules.ts";
import type { Exposure } from "../../config/schema.ts";
import type { Source } from "../../config/server.ts";
import { ruleFinder, toolsNamedBy } from "../../config/spelling.ts";
import type { Files } from "../../runtime/interfaces.ts";
import type { Tool } from "../../shared/catalog.ts";
import { writtenAs } from "../../shared/fields.ts";
import { objectOr } from "../../shared/json.ts";
import { isPattern } from "../../shared/patterns.ts";
import { Failure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { adjust, configOf, definitionIn, type EditOptions } from "./adjust.ts";
import * as edits from "./exposure-edits.ts";
import { resolveToolNames } from "./tool-names.ts";

const EVERY_TOOL: Named = { tool: () => true };

/** The tools that these names and patterns stand for, in any spelling. */
export function toolsNamed(server: string, keys: string[]): Named {
  const finds = ruleFinder(server, keys);
  return { tool: (name) => finds(name) !== undefined };
}

export const describeKeys = (server: string, keys: string[]): string =>
  keys.length === 1 ? `${server}/${keys[0]}` : `${plural(keys.length, "tool")} of ${server}`;

/** Says so when another rule keeps one of the chosen tools from the exposure that the user asked for. */
function noteOverruled(
  manager: Files,
  changeSet: ChangeSet,
  name: string,
  exposure: Exposure,
  isChosen: (tool: Tool, standing: Standing) => boolean,
): ChangeSet {
  return addNotes(changeSet, ({ loadConfig }) => {
    const config = definitionIn(loadConfig(), name)?.config;
    if (!config) return [];

    const judge = standingJudge(name, config);
    const [first, ...others] = (manager.server(name).catalog?.tools ?? [])
      .map((tool) => ({ tool, standing: judge(tool) }))
      .filter(({ tool, standing }) => standing.exposure !== exposure && isChosen(tool, standing));
    if (!first) return [];

    const { tool, standing } = first;
    const more = others.length > 0 ? ` Other rules hold for ${others.length} more.` : "";

    return [`${tool.name} stays ${standing.exposure}: ${describeReason(standing.because)}.${more}`];
  });
}

export function setExposure(
  manager: Files,
  name: string,
  exposure: Exposure,
  options: EditOptions,
): ChangeSet {
  const config = configOf(manager.server(name));
  if (isAllowList(config) && !listsExceptions(config) && exposure !== "hidden")
    throw new Failure(
      `${name} is an allow-list with no tools on it`,
      `Expose some by name, or all with ${commandToOpenAll(name, exposure)}.`,
    );
  const changeSet = adjust(
    manager,
    name,
    {
      summary: isAllowList(config)
        ? `Made the listed tools of ${name} ${exposure}`
        : `Made ${name} ${exposure}`,
      edit: (subject) => edits.setExposure(subject, exposure),
      names: (subject) =>
        subject.config.exposure === "hidden" && !isAllowList(subject.config) ? EVERY_TOOL : {},
    },
    options,
  );

  return addNotes(changeSet, (outcome) => explainExposure(name, exposure, outcome));
}

const commandToOpenAll = (name: string, exposure: Exposure): string =>
  `\`mcp-manager expose ${shellWord(name)} ${exposure} '*'\``;

/** Says which rules keep a server's tools from the exposure that it was given. */
function explainExposure(name: string, exposure: Exposure, { loadConfig }: Outcome): string[] {
  const after = definitionIn(loadConfig(), name);
  if (!after?.config) return [];

  const opensAll = commandToOpenAll(name, exposure);
  const opening = openingKeys(after.config.toolExposure);
  const above = after.config.fromAbove.find((rules) => rules.exposure === "hidden");
  const movesInherited =
    after.inherited && isAllowList(after.inherited) && after.override?.raw.exposure === exposure;
  const notes =
    exposure === "hidden"
      ? [
          opening.length > 0 &&
            `Its toolExposure still exposes tools, with ${plural(opening.length, "rule")}, as an allow-list. Doing this again hides those too.`,
        ]
      : [
          isAllowList(after.config) &&
            `It is an allow-list, so the rest stay hidden. ${opensAll} opens them.`,
          movesInherited && "Pi's built-in support would open them all.",
          !isAllowList(after.config) &&
            after.config.toolExposure["*"] === "hidden" &&
            `Its rule * still hides its tools. ${opensAll} ends that.`,
          above && `${above.file} still hides it.`,
        ];

  return notes.filter((note) => typeof note === "string");
}

/** A tool's own rules: those for its name, and for other spellings that mean no other tool. */
function ownRuleKeys(manager: Files, name: string, keys: string[]): string[] {
  const server = manager.server(name);
  const tools = server.catalog?.tools.map((tool) => tool.name) ?? [];
  const [real, chosen] = [new Set(tools), new Set(keys)];
  const spelled = hidingKeys(configOf(server).toolExposure).filter((key) => {
    const named = isPattern(key) || real.has(key) ? [] : toolsNamedBy(name, key, tools);
    return named.length > 0 && named.every((tool) => chosen.has(tool));
  });
  return [...keys, ...spelled];
}

/** The file that has these rules: the project's override, unless it only inherits them. */
function holderOf(manager: Files, name: string, keys: string[]): Source {
  const { origin, override } = manager.server(name);
  const written = objectOr(override?.raw[writtenAs("toolExposure", override.raw)]);
  const isInherited = !origin.source.isTeamFile && !keys.some((key) => Object.hasOwn(written, key));
  return (override && !isInherited ? override : origin).source;
}

/** `typed` are tool names, in any spelling, or patterns. With no exposure, their rules are removed. */
export async function setToolExposure(
  manager: Files,
  name: string,
  typed: string[],
  exposure: Exposure | undefined,
  options: EditOptions,
): Promise<ChangeSet> {
  const config = configOf(manager.server(name));
  if (exposure && exposure !== "hidden" && typed.includes("*") && config.exposure === "hidden")
    return openAll(manager, name, exposure, true, options);
  const { keys, caveat, notes } = await resolveToolNames(
    manager,
    name,
    typed,
    exposure ? [] : Object.keys(config.toolExposure),
  );
  const rules = exposure ? keys : ownRuleKeys(manager, name, keys);
  const named = toolsNamed(name, rules);
  const to = options.to ?? (exposure ? undefined : holderOf(manager, name, rules));
  const changeSet = adjust(
    manager,
    name,
    {
      summary: `Made ${describeKeys(name, keys)} ${exposure ?? "inherit"}${caveat}`,
      edit: (subject) => edits.setToolExposure(subject, rules, exposure),
      names: () => (exposure === "hidden" ? {} : named),
    },
    { ...options, to },
  );
  const noted = addNotes(changeSet, () => notes);
  const [chosen, matches] = [new Set(keys), ruleFinder(name, keys.filter(isPattern))];
  const isChosen = (tool: Tool): boolean =>
    chosen.has(tool.name) || matches(tool.name) !== undefined;
  if (exposure) return noteOverruled(manager, noted, name, exposure, isChosen);

  return addNotes(noted, ({ loadConfig }) => {
    const after = definitionIn(loadConfig(), name);
    const inherited = after?.inherited?.toolExposure ?? {};
    const left = after?.override && rules.find((key) => Object.hasOwn(inherited, key));

    return left ? [`${after.origin.source.path} has a rule for ${left} too.`] : [];
  });
}

/** Ends an allow-list. With `moveListed`, the listed tools get the exposure too. */
export function openAll(
  manager: Files,
  name: string,
  exposure: Exposure,
  moveListed: boolean,
  options: EditOptions,
): ChangeSet {
  const changeSet = adjust(
    manager,
    name,
    {
      summary: `Opened all tools of ${name}, as ${exposure}`,
      edit: (subject) => edits.openAll(subject, exposure, moveListed),
      names: () => EVERY_TOOL,
    },
    options,
  );
  return noteOverruled(
    manager,
    changeSet,
    name,
    exposure,
    (_, standing) => moveListed || standing.access === "refuse",
  );
}

/** These tools keep the exposure that they have; all others, also future ones, are hidden. */
export function allowOnly(
  manager: Files,
  name: string,
  tools: Tool[],
  summary: string,
  options: EditOptions,
): ChangeSet {
  const edit = (subject: edits.Subject): ReturnType<typeof edits.allowOnly> => {
    // What MCP_DIRECT_TOOLS says holds for this run only, and must not be saved.
    const judge = standingJudge(name, { ...subject.config, forcedDirect: undefined });
    const rules = tools.map((tool): [string, Exposure] => [tool.name, judge(tool).exposure]);
    return edits.allowOnly(
      subject,
      rules.filter(([tool, exposure]) => exposure !== "hidden" && !isPattern(tool)),
    );
  };
  return adjust(manager, name, { summary, edit }, options);
}

export type PatternChange = { step: -1 | 1 } | { rule: [pattern: string, exposure: Exposure] };

/** Moves a pattern rule, or puts another in its place. */
export function changePattern(
  manager: Files,
  name: string,
  pattern: string,
  change: PatternChange,
  options: EditOptions,
): ChangeSet {
  return adjust(
    manager,
    name,
    {
      summary: `Changed the pattern rules of ${name}`,
      edit: (subject) =>
        "step" in change
          ? edits.movePattern(subject, pattern, change.step)
          : edits.replacePattern(subject, pattern, change.rule),
      names: () => toolsNamed(name, "rule" in change ? [pattern, change.rule[0]] : [pattern]),
    },
    { ...options, to: options.to ?? holderOf(manager, name, [pattern]) },
  );
}
