// A server doesn't run while a trusted file may hold a restriction for it that we can't read.
import { ARGUMENT_RULES_FIELD } from "../../policy/arguments/layers.ts";
import { findRestrictingField, isQuestionsKey } from "../../policy/fields.ts";
import { isSameServerName } from "../../shared/naming.ts";
import type { Problem } from "../../shared/problem.ts";
import type { BrokenFile, RestrictionScope } from "../broken-file.ts";
import type { ConfigFile } from "../file.ts";
import type { Definition, Source } from "../server.ts";
import { filterApplyingSettings, type QuestionSetting } from "./questions.ts";
import { governs, type WinningEntry } from "./winning-entry.ts";

const findRank = (files: ConfigFile[], source: Source): number =>
  files.findIndex((file) => file.source === source);

/** How much of a source counts for this server. */
function findReach(files: ConfigFile[], source: Source, server: Definition): RestrictionScope {
  const own = server.origin.source;
  const isHigher = findRank(files, source) > findRank(files, own);

  if ((isHigher || source.privateTo) && governs(source, server)) return "entries";

  return own.project && !source.project ? "questions" : "settings";
}

function findUnreadQuestions(
  { server, shadowed }: WinningEntry,
  files: ConfigFile[],
): Problem | undefined {
  const invalid = shadowed.find(
    ({ problem, origin, raw }) =>
      problem &&
      findReach(files, origin.source, server) === "questions" &&
      Object.keys(raw).some(
        (key) => isQuestionsKey(key) || findRestrictingField(key) === ARGUMENT_RULES_FIELD,
      ),
  );
  if (!invalid?.problem) return undefined;

  const file = invalid.origin.source.path;
  const summary = `${file} restricts ${server.name}, in an entry that is invalid`;

  return { summary, cause: invalid.problem.summary, next: invalid.problem.next, file };
}

function findBrokenFile(
  server: Definition,
  files: ConfigFile[],
  broken: BrokenFile[],
): Problem | undefined {
  const found = broken.find(
    ({ source, mayRestrict }) =>
      findRank(files, source) >= 0 && mayRestrict(server.name, findReach(files, source, server)),
  );
  if (!found) return undefined;

  const { summary, cause } = found.problem;
  const next = `That file may restrict ${server.name}, so it is held until the file is corrected.`;

  return { summary, cause, next, file: found.source.path };
}

function findRepeatedKey(server: Definition, files: ConfigFile[]): Problem | undefined {
  const isThisServer = (name: string): boolean => isSameServerName(name, server.name);
  const repeat = files
    .filter(({ source }) => governs(source, server))
    .flatMap(({ repeats = [] }) => repeats)
    .find(({ restricts }) => restricts === "all" || restricts.some(isThisServer));

  const next = `The first copy restricts ${server.name}, so it is held until you merge the two.`;

  return repeat && { ...repeat.problem, next };
}

function findUnreadSetting(
  { origin, config }: Definition,
  settings: QuestionSetting[],
): Problem | undefined {
  const applying = config ? filterApplyingSettings(settings, origin.source, config.policy) : [];

  return applying.find(({ file, layer }) => file.unreadSetting && !layer?.isUntrusted)?.file
    .unreadSetting;
}

/** `files` are the trusted ones, lowest first. */
export function findUnreadRestriction(
  winner: WinningEntry,
  files: ConfigFile[],
  broken: BrokenFile[],
  settings: QuestionSetting[],
): Problem | undefined {
  return (
    findUnreadQuestions(winner, files) ??
    findBrokenFile(winner.server, files, broken) ??
    findRepeatedKey(winner.server, files) ??
    findUnreadSetting(winner.server, settings)
  );
}
