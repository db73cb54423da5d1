// Which questions hold for a server besides those in its own entry.
import { listArgumentLayers } from "../../policy/arguments/layers.ts";
import { listQuestionLayers, restrictsSomething } from "../../policy/layers.ts";
import { readQuestionSetting } from "../../policy/read.ts";
import type { Policy, QuestionLayer } from "../../policy/types.ts";
import type { ConfigFile } from "../file.ts";
import type { Source } from "../server.ts";
import type { WinningEntry } from "./winning-entry.ts";

export interface QuestionSetting {
  file: ConfigFile;
  /** Undefined when it can't be read. */
  layer: QuestionLayer | undefined;
}

/** Lowest first. */
export function listQuestionSettings(
  files: ConfigFile[],
  isTrusted: (source: Source) => boolean,
): QuestionSetting[] {
  return files.flatMap((file) => {
    const { source, settings, unreadSetting } = file;
    const isUntrusted = !isTrusted(source);
    const layer = readQuestionSetting(settings, { file: source.path, isUntrusted });

    return layer || (unreadSetting && !isUntrusted) ? { file, layer } : [];
  });
}

const findUsersSetting = (settings: QuestionSetting[]): QuestionSetting | undefined =>
  settings.findLast(({ file }) => !file.source.project);

/**
 * The setting whose place an entry's own `approveTools` takes.
 * A project can only add questions: its entries can't replace the user's setting, nor the user's entries its setting.
 */
export function findFallbackSetting(
  settings: QuestionSetting[],
  source: Source,
): QuestionSetting | undefined {
  return source.project
    ? settings.find(({ file }) => file.source.path === source.path)
    : findUsersSetting(settings);
}

/** `policy` is that of the entry alone. */
export function filterApplyingSettings(
  settings: QuestionSetting[],
  source: Source,
  policy: Policy,
): QuestionSetting[] {
  const users = findUsersSetting(settings);
  const replaced = listQuestionLayers(policy).length > 0 && findFallbackSetting(settings, source);

  return settings.filter(
    (setting) => setting !== replaced && (setting === users || setting.file.source.project),
  );
}

/** The user allowed those calls of their own server, and not of another by its name. */
const dropAllowRules = ({ allowRules, ...layer }: QuestionLayer): QuestionLayer => layer;

export function addOuterQuestions(
  policy: Policy,
  { server, shadowed }: WinningEntry,
  settings: QuestionSetting[],
): Policy {
  const { source } = server.origin;

  // A project that defines one of the user's servers anew doesn't end its questions, or its rules on arguments.
  const users = source.project
    ? shadowed.find(({ origin }) => !origin.source.project)?.config
    : undefined;
  const added = [
    ...(users ? listQuestionLayers(users.policy).map(dropAllowRules) : []),
    ...(users ? listArgumentLayers(users.policy).filter(restrictsSomething) : []),
    ...filterApplyingSettings(settings, source, policy).flatMap(({ layer }) => layer ?? []),
  ];

  return {
    ...policy,
    layers: [...policy.layers, ...added],
    fallback: findFallbackSetting(settings, source)?.layer,
  };
}
