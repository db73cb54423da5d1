// Which profiles the files choose. The user's choice and the project's both apply.
// The choices of the folders above apply too, unless the project makes its own.
import type { ConfigFile } from "../file.ts";
import { ALL_SERVERS_PROFILE, type Profile } from "../profile.ts";

export interface ProfileChoice {
  profiles: Profile[];
  /** The name that is shown: the project's choice, or else the user's. */
  chosenProfile: string;
  /** The other choices. They narrow that one. */
  alsoChosen: Profile[];
}

const readChoice = ({ settings }: ConfigFile): string | undefined =>
  settings.profile?.trim() || undefined;

/** A project adds profiles, but can't widen one of the user's by taking its name. */
function listProfiles(files: ConfigFile[]): Profile[] {
  const usersLast = files.toSorted((a, b) => Number(!a.source.project) - Number(!b.source.project));
  const all = usersLast.flatMap(({ profiles = [] }) => profiles);

  return [...new Map(all.map((profile) => [profile.name, profile])).values()];
}

/** A profile that doesn't exist has no items, so that nothing runs. */
function findChosen(file: ConfigFile, known: ConfigFile[]): Profile {
  const name = readChoice(file) ?? ALL_SERVERS_PROFILE;
  const profile = listProfiles([...known, file]).find((each) => each.name === name);

  return profile && !profile.problem ? profile : { name, items: [], file: file.source.path };
}

/** `files` are the trusted ones, lowest first. */
export function chooseProfiles(files: ConfigFile[]): ProfileChoice {
  const defining = files.filter(({ source }) => source.defines);
  const choosing = defining.filter(readChoice);
  const users = choosing.findLast(({ source }) => !source.project);
  const projects = choosing.findLast(({ source }) => source.project);

  // The project's own choice takes the place of those above it.
  const above = projects ? [] : files.filter(({ source }) => !source.defines && !source.governs);

  const isNarrowing = (file: ConfigFile | undefined): file is ConfigFile =>
    file !== undefined && (readChoice(file) ?? ALL_SERVERS_PROFILE) !== ALL_SERVERS_PROFILE;
  const [shown, ...others] = [projects, users].filter(isNarrowing);

  const profiles = listProfiles(defining);

  // A profile of the user's may take the name that the project chooses. The project's own limits must still hold.
  const shadowed = listProfiles(
    files.filter(({ source }) => source.project && !source.governs),
  ).filter(
    (profile) =>
      [projects, ...above].some((file) => file && readChoice(file) === profile.name) &&
      profiles.some((other) => other.name === profile.name && other !== profile),
  );

  return {
    profiles,
    chosenProfile: (shown && readChoice(shown)) ?? ALL_SERVERS_PROFILE,
    alsoChosen: [
      ...[...others, ...above.filter(isNarrowing)].map((file) => findChosen(file, defining)),
      ...shadowed,
    ],
  };
}
