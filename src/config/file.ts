import { findMisspelledRestriction, isQuestionsKey, QUESTIONS_FIELD } from "../policy/fields.ts";
import { type Fields, readFields, writtenAs } from "../shared/fields.ts";
import { arrayOr, isObject, type JsonObject, objectOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { nearMatches } from "../shared/text.ts";
import type { ClaudeRules } from "./claude.ts";
import { checkPrivateVersion } from "./private-files.ts";
import type { Profile } from "./profile.ts";
import { readProfiles, unreadChoice } from "./profile-fields.ts";
import { type Settings, settingsSchema, topLevelSchema } from "./schema.ts";
import type { Source } from "./server.ts";
import { findServerListPaths, listServers, looksLikeServer } from "./server-list.ts";
import { findKeyLines, findNodeAtPath, parseDocument } from "./text/document.ts";
import { findRepeatedKeys, type RepeatedKey } from "./text/repeated-keys.ts";

/** One source, parsed. */
export interface ConfigFile {
  source: Source;
  servers: { name: string; line: number; raw: unknown }[];
  settings: Settings;
  errors: Problem[];
  notices: Problem[];
  /** An `approveTools` for all servers that can't be read. */
  unreadSetting?: Problem | undefined;
  profiles?: Profile[];
  /** A choice of profile that can't be read. */
  unreadProfile?: Problem | undefined;
  repeats?: RepeatedKey[];
  claude?: ClaudeRules;
}

export const emptyFile = (source: Source): ConfigFile => ({
  source,
  servers: [],
  settings: {},
  errors: [],
  notices: [],
});

/** `approveTools` with a bad value, misspelled, or outside `settings`. */
function unreadSetting(
  file: JsonObject,
  settingsKey: string,
  { invalid, unknown }: Fields<unknown>,
): Problem | undefined {
  const settings = objectOr(file[settingsKey]);
  const slip = [...unknown.keys()]
    .filter(isQuestionsKey)
    .map((key) => findMisspelledRestriction(key, settings, [settingsKey]))
    .find(Boolean);
  if (slip) return slip;
  const stray = Object.keys(file).find(
    (key) => isQuestionsKey(key) && file[key] && !isObject(file[key]),
  );
  if (stray) {
    const patches = [
      { path: [stray] },
      { path: [settingsKey, QUESTIONS_FIELD], value: file[stray] },
    ];
    return {
      summary: `"${stray}" is outside "settings"`,
      next: 'Write it as "settings": {"approveTools": …}.',
      fix: Object.keys(settings).some(isQuestionsKey)
        ? undefined
        : { label: "move it there", patches },
    };
  }
  const holder = nearMatches("settings", Object.keys(file)).find(
    (key) =>
      key !== settingsKey &&
      !looksLikeServer(file[key]) &&
      Object.keys(objectOr(file[key])).some(isQuestionsKey),
  );
  if (!holder) return invalid.get(QUESTIONS_FIELD);
  const patches = [{ path: [holder], renameTo: "settings" }];
  return {
    summary: `"${holder}" is not a known field, and holds a restriction`,
    next: 'Did you mean "settings"?',
    fix: Object.hasOwn(file, settingsKey)
      ? undefined
      : { label: 'rename it to "settings"', patches },
  };
}

/** These grant more than starting a server, so no project or shared file may set them. */
const USER_ONLY = [
  "samplingAutoApprove",
  "preferProjectMcpJson",
  "projectCommandValues",
  "secretStore",
  "usage",
  "registry",
] as const;

const MOST_REPEATS = 10;

/** Throws when the text doesn't parse. */
export function readConfigFile(text: string, source: Source): ConfigFile {
  const { path } = source;
  const document = parseDocument(text, path);
  const { root, value } = document;
  if (source.privateTo) checkPrivateVersion(value, path);

  const lists = findServerListPaths(value, path);
  const lines = new Map(
    lists.map((list) => [list[0], findKeyLines(text, findNodeAtPath(root, list))]),
  );
  const servers = listServers(value, path).map(({ name, list, raw }) => ({
    name,
    raw,
    line: lines.get(list[0])?.get(name) ?? 1,
  }));

  const top = readFields(topLevelSchema, value);
  const settingsKey = writtenAs("settings", value);
  const nested = readFields(settingsSchema, objectOr(value[settingsKey]), "settings.");
  const unread = unreadSetting(value, settingsKey, nested);
  const { profiles, notices: aboutProfiles } = readProfiles(value, path);
  const choice = unreadChoice(value, objectOr(value[settingsKey]), nested);
  const notices = [...nested.invalid, ...nested.unknown].flatMap(([key, problem]) =>
    unread && isQuestionsKey(key) ? [] : problem,
  );
  for (const name of source.grants ? [] : USER_ONLY) {
    if (nested.values[name] === undefined) continue;
    delete nested.values[name];
    notices.push({
      summary: `"settings.${name}" is ignored here`,
      next: "Set it in your own mcp.json.",
    });
  }
  if (arrayOr(value.imports).length > 0) {
    notices.push({
      summary: '"imports" is not followed',
      next: "Copy those servers in with `mcp-manager import`.",
    });
  }
  const repeats = findRepeatedKeys(document, text, lists, path);
  const located = ({ summary, next }: Problem): Problem => ({
    summary: `${path}: ${summary}`,
    next,
    file: path,
  });
  return {
    source,
    servers,
    settings: { ...top.values, ...nested.values },
    errors: [...top.invalid.values()].map(located),
    notices: [
      ...[...notices, ...aboutProfiles].map(located),
      ...repeats.slice(0, MOST_REPEATS).map(({ problem }) => problem),
    ],
    repeats,
    profiles,
    unreadProfile: choice && located(choice),
    unreadSetting: unread && {
      ...located(unread),
      fix: unread.fix && { ...unread.fix, isTopLevel: true },
    },
  };
}
