// Reads "profiles" and "settings.profile".
// A value that can't be read is kept as a problem, since ignoring it would run servers that the user left out.

import { type Fields, findWrittenKey } from "../shared/fields.ts";
import { isObject, type JsonObject, objectOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { nearMatches } from "../shared/text.ts";
import { ALL_SERVERS_PROFILE, type Profile } from "./profile.ts";

function readProfile(name: string, value: unknown, file: string): Profile {
  const items = typeof value === "string" ? value.split(",") : value;
  if (Array.isArray(items) && items.every((item) => typeof item === "string"))
    return { name, file, items: items.map((item) => item.trim()).filter(Boolean) };

  const summary = `The profile "${name}" in ${file} is not a list of names`;

  return {
    name,
    file,
    items: [],
    problem: { summary, next: 'Write it as ["server", "other/tool_*"].', file },
  };
}

export function readProfiles(
  value: JsonObject,
  file: string,
): { profiles: Profile[]; notices: Problem[] } {
  const written = value[findWrittenKey("profiles", value)] ?? {};
  const profiles = Object.entries(objectOr(written)).map(([name, items]) =>
    readProfile(name.trim(), items, file),
  );
  const notices: Problem[] = [];

  if (!isObject(written))
    notices.push({
      summary: '"profiles" is not an object',
      next: 'Write it as {"web": ["server"]}.',
    });

  if (profiles.some(({ name }) => name === ALL_SERVERS_PROFILE))
    notices.push({
      summary: `A profile can't be named "${ALL_SERVERS_PROFILE}", which means every server`,
      next: "Rename it.",
    });

  return { profiles: profiles.filter(({ name }) => name !== ALL_SERVERS_PROFILE), notices };
}

function looksLikeProfileChoice(key: string, value: unknown): boolean {
  return typeof value === "string" && value !== "" && nearMatches(key, ["profile"]).length > 0;
}

/** Finds a `profile` setting that has a bad value, is misspelled, or is outside `settings`. */
export function findProfileSettingProblem(
  value: JsonObject,
  settings: JsonObject,
  { invalid, unknown }: Fields<unknown>,
): Problem | undefined {
  const misplaced =
    [...unknown.keys()].find((key) => looksLikeProfileChoice(key, settings[key])) ??
    Object.keys(value).find((key) => looksLikeProfileChoice(key, value[key]));
  if (!misplaced) return invalid.get("profile");

  return {
    summary: `"${misplaced}" looks like a choice of profile`,
    next: 'Write it as "settings": {"profile": …}.',
  };
}
