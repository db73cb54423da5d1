import { isQuestionsKey } from "../policy/fields.ts";
import { findWrittenKey, readFields } from "../shared/fields.ts";
import { arrayOr, objectOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { findApprovalSettingProblem } from "./approval-setting.ts";
import type { ClaudeRules } from "./claude.ts";
import { type Input, readInputs } from "./inputs.ts";
import { checkPrivateVersion } from "./private-files.ts";
import type { Profile } from "./profile.ts";
import { findProfileSettingProblem, readProfiles } from "./profile-fields.ts";
import { type Settings, settingsSchema, topLevelSchema } from "./schema.ts";
import type { Source } from "./server.ts";
import { findServerListPaths, listServers } from "./server-list.ts";
import { type Document, findNodeAtPath, findProperties, parseDocument } from "./text/document.ts";
import { findRepeatedKeys, type RepeatedKey } from "./text/repeated-keys.ts";

/** One source, parsed. */
export interface ConfigFile {
  source: Source;
  servers: { name: string; line: number; raw: unknown; sourceText?: string | undefined }[];
  settings: Settings;
  errors: Problem[];
  notices: Problem[];
  /** Why the `approveTools` setting, which applies to all servers, can't be read. */
  unreadSetting?: Problem | undefined;
  profiles?: Profile[];
  inputs?: Input[];
  /** Why `settings.profile` can't be read. */
  unreadProfile?: Problem | undefined;
  repeats?: RepeatedKey[];
  claude?: ClaudeRules;
}

export const createEmptyConfigFile = (source: Source): ConfigFile => ({
  source,
  servers: [],
  settings: {},
  errors: [],
  notices: [],
});

/** These grant more than starting a server, so no project or shared file may set them. */
const USER_ONLY_SETTINGS = [
  "samplingAutoApprove",
  "preferProjectMcpJson",
  "projectCommandValues",
  "secretStore",
  "usage",
  "registry",
] as const;

const MAX_REPEAT_NOTICES = 10;

/** Deletes them from `settings`, and returns a notice for each. */
function removeUserOnlySettings(settings: Settings): Problem[] {
  const names = USER_ONLY_SETTINGS.filter((name) => settings[name] !== undefined);
  for (const name of names) delete settings[name];

  return names.map((name) => ({
    summary: `"settings.${name}" is ignored here`,
    next: "Set it in your own mcp.json.",
  }));
}

/** An entry whose text is as before keeps its object, so that `readEntryOnce` need not read it again. */
function listEntries(
  text: string,
  { root, value }: Document,
  path: string,
  previous: ConfigFile | undefined,
): ConfigFile["servers"] {
  const known = new Map(previous?.servers.map((entry) => [entry.name, entry]));
  const propertiesByList = new Map(
    findServerListPaths(value, path).map((list) => [
      list[0],
      findProperties(text, findNodeAtPath(root, list)),
    ]),
  );

  return listServers(value, path).map(({ name, list, raw }) => {
    const { line = 1, sourceText } = propertiesByList.get(list[0])?.get(name) ?? {};
    const before = known.get(name);
    const isUnchanged = sourceText !== undefined && sourceText === before?.sourceText;

    return { name, line, sourceText, raw: isUnchanged ? before.raw : raw };
  });
}

/** Throws when the text doesn't parse. `previous` is an earlier reading of the same file. */
export function readConfigFile(text: string, source: Source, previous?: ConfigFile): ConfigFile {
  const { path } = source;
  const document = parseDocument(text, path);
  const { value } = document;
  if (source.privateTo) checkPrivateVersion(value, path);

  const lists = findServerListPaths(value, path);
  const servers = listEntries(text, document, path, previous);

  const topLevel = readFields(topLevelSchema, value);
  const settingsKey = findWrittenKey("settings", value);
  const settings = readFields(settingsSchema, objectOr(value[settingsKey]), "settings.");
  const approvalProblem = findApprovalSettingProblem(value, settingsKey, settings);
  const { profiles, notices: profileNotices } = readProfiles(value, path);
  const profileProblem = findProfileSettingProblem(value, objectOr(value[settingsKey]), settings);

  // A problem with `approveTools` is reported once, as `unreadSetting`.
  const notices = [...settings.invalid, ...settings.unknown]
    .filter(([key]) => !(approvalProblem && isQuestionsKey(key)))
    .map(([, problem]) => problem);

  if (!source.grants) notices.push(...removeUserOnlySettings(settings.values));

  if (arrayOr(value.imports).length > 0) {
    notices.push({
      summary: '"imports" is not followed',
      next: "Copy those servers in with `mcp-manager import`.",
    });
  }

  const repeats = findRepeatedKeys(document, text, lists, path);
  const addFilePath = ({ summary, next }: Problem): Problem => ({
    summary: `${path}: ${summary}`,
    next,
    file: path,
  });

  return {
    source,
    servers,
    settings: { ...topLevel.values, ...settings.values },
    errors: [...topLevel.invalid.values()].map(addFilePath),
    notices: [
      ...[...notices, ...profileNotices].map(addFilePath),
      ...repeats.slice(0, MAX_REPEAT_NOTICES).map(({ problem }) => problem),
    ],
    repeats,
    profiles,
    inputs: readInputs(value),
    unreadProfile: profileProblem && addFilePath(profileProblem),
    unreadSetting: approvalProblem && {
      ...addFilePath(approvalProblem),
      fix: approvalProblem.fix && { ...approvalProblem.fix, isTopLevel: true },
    },
  };
}
