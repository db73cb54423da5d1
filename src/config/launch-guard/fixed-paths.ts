// Tells a path that the user chose from one that follows the working folder.
import { isAbsolute } from "node:path";
import { expandHome, type Places } from "../../shared/files/places.ts";
import { getOwn } from "../../shared/json.ts";
import { expandValueText } from "../values.ts";

const WORKING_FOLDER = /(?<=^|[=:])(?:\$\{PWD\}|%CD%)/g;

/** A path that means the same in every working folder. One that starts with an unknown variable counts too. */
export const isFixedPath = (path: string): boolean => isAbsolute(path) || /^[~$%]/.test(path);

/** `${PWD}/run.sh` is only another way to write `./run.sh`. */
export const replaceWorkingFolder = (text: string): string => text.replace(WORKING_FOLDER, ".");

/** A variable such as CLAUDE_PROJECT_DIR holds a full path, but another one in each project. */
export function followsWorkingFolder(name: string, value: unknown, { cwd }: Places): boolean {
  return name === "PWD" || name === "workspaceFolder" || (name !== "HOME" && value === cwd);
}

/** Whether an entry's `cwd`, as it is written, names one folder wherever the user works. */
export function isChosenFolder(written: string | undefined, places: Places): boolean {
  const lookup = (name: string): string | undefined => {
    const value = getOwn(places.env, name);

    return followsWorkingFolder(name, value, places) ? "." : value || undefined;
  };

  const folder = expandHome(written ?? ".", places.home);

  return isAbsolute(expandValueText(folder, { bare: false, lookup, unset: () => "." }));
}
