// Reads "profiles" and "settings.profile". What can't be read is kept as a problem, since ignoring it would run more.

import { type Fields, writtenAs } from "../shared/fields.ts";
import { isObject, type JsonObject, objectOr } from "../shared/json.ts";
import type { Problem } from "../shared/problem.ts";
import { nearMatches } from "../shared/text.ts";
import { ALL, type Profile } from "./profile.ts";

function profileOf(name: string, value: unknown, file: string): Profile {
  const items = typeof value === "string" ? value.split(",") : value;
  if (Array.isArray(items) && items.every((item) => typeof item === "string"))
    return { name, file, items: items.flatMap((item) => item.trim() || []) };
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
  const given = value[writtenAs("profiles", value)] ?? {};
  const profiles = Object.entries(objectOr(given)).map(([name, items]) =>
    profileOf(name.trim(), items, file),
  );
  const notices = [
    !isObject(given) && {
      summary: '"profiles" is not an object',
      next: 'Write it as {"web": ["server"]}.',
    },
    profiles.some(({ name }) => name === ALL) && {
      summary: `A profile can't be named "${ALL}", which means every server`,
      next: "Rename it.",
    },
  ];
  return {
    profiles: profiles.filter(({ name }) => name !== ALL),
    notices: notices.filter((notice) => notice !== false),
  };
}

/** A choice of profile with a bad value, misspelled, or outside `settings`. */
export function unreadChoice(
  value: JsonObject,
  settings: JsonObject,
  { invalid, unknown }: Fields<unknown>,
): Problem | undefined {
  const isChoice =
    (holder: JsonObject) =>
    (key: string): boolean =>
      typeof holder[key] === "string" &&
      holder[key] !== "" &&
      nearMatches(key, ["profile"]).length > 0;
  const stray =
    [...unknown.keys()].find(isChoice(settings)) ?? Object.keys(value).find(isChoice(value));
  if (!stray) return invalid.get("profile");
  return {
    summary: `"${stray}" looks like a choice of profile`,
    next: 'Write it as "settings": {"profile": …}.',
  };
}
