// Finds an `approveTools` setting that can't be read. Ignoring one would run tools without asking.

import { findMisspelledRestriction, isQuestionsKey, QUESTIONS_FIELD } from "../policy/fields.ts";
import type { Fields } from "../shared/fields.ts";
import { isObject, type JsonObject, objectOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { nearMatches } from "../shared/text.ts";
import { looksLikeServer } from "./server-list.ts";

/** Such as `{"settings": {"aproveTools": true}}`. */
function findMisspelledKey(
  file: JsonObject,
  settingsKey: string,
  unknownKeys: string[],
): Problem | undefined {
  const settings = objectOr(file[settingsKey]);

  return unknownKeys
    .filter(isQuestionsKey)
    .map((key) => findMisspelledRestriction(key, settings, [settingsKey]))
    .find(Boolean);
}

/** Such as `{"approveTools": true}`, at the top of the file. */
function findMisplacedKey(file: JsonObject, settingsKey: string): Problem | undefined {
  const misplaced = Object.keys(file).find(
    (key) => isQuestionsKey(key) && file[key] && !isObject(file[key]),
  );
  if (!misplaced) return undefined;

  const isAlsoInSettings = Object.keys(objectOr(file[settingsKey])).some(isQuestionsKey);
  const patches = [
    { path: [misplaced] },
    { path: [settingsKey, QUESTIONS_FIELD], value: file[misplaced] },
  ];

  return {
    summary: `"${misplaced}" is outside "settings"`,
    next: 'Write it as "settings": {"approveTools": …}.',
    fix: isAlsoInSettings ? undefined : { label: "move it there", patches },
  };
}

/** Such as `{"setings": {"approveTools": true}}`. */
function findMisspelledSettings(file: JsonObject, settingsKey: string): Problem | undefined {
  const misspelled = nearMatches("settings", Object.keys(file)).find(
    (key) =>
      key !== settingsKey &&
      !looksLikeServer(file[key]) &&
      Object.keys(objectOr(file[key])).some(isQuestionsKey),
  );
  if (!misspelled) return undefined;

  const patches = [{ path: [misspelled], renameTo: "settings" }];

  return {
    summary: `"${misspelled}" is not a known field, and holds a restriction`,
    next: 'Did you mean "settings"?',
    fix: Object.hasOwn(file, settingsKey)
      ? undefined
      : { label: 'rename it to "settings"', patches },
  };
}

export function findApprovalSettingProblem(
  file: JsonObject,
  settingsKey: string,
  { invalid, unknown }: Fields<unknown>,
): Problem | undefined {
  return (
    findMisspelledKey(file, settingsKey, [...unknown.keys()]) ??
    findMisplacedKey(file, settingsKey) ??
    findMisspelledSettings(file, settingsKey) ??
    invalid.get(QUESTIONS_FIELD)
  );
}
