import { dirname, join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { readText, realPath } from "../shared/files/read.ts";
import type { JsonObject } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { parseDocument } from "./text/document.ts";
import { applyPatches } from "./text/json-edit.ts";

export interface Trust {
  trusted: boolean;
  /** Where the decision came from. */
  by: "flag" | "pi" | "saved" | "default" | "nobody";
}

/** What the host knows about trust. */
export interface TrustHints {
  /** `--approve` or `--no-approve`. */
  flag?: boolean | undefined;
  /** Pi's own decision. Undefined if Pi had nothing to decide. */
  pi?: boolean | undefined;
}

export const trustPath = ({ agentDir }: Places): string => join(agentDir, "trust.json");
export const piSettingsPath = ({ agentDir }: Places): string => join(agentDir, "settings.json");

const isSamePath = (a: string, b: string): boolean =>
  process.platform === "win32" ? a.toLowerCase() === b.toLowerCase() : a === b;

function readObject(path: string, text: string | undefined = readText(path)): JsonObject {
  // Pi rewrites these files in place, so they are empty for an instant.
  // Reading that as "no decision" could trust a project that the user has refused.
  if (text?.trim() === "") throw new Failure(`${path} is empty`, "Delete it, or put {} in it.");

  return parseDocument(text ?? "", path).value;
}

export const listTrustedFolders = (places: Places): string[] =>
  Object.entries(readObject(trustPath(places))).flatMap(([folder, decision]) =>
    decision === true ? folder : [],
  );

/** The decision that is saved for this real path, or for the nearest folder above it. */
function findDecision(saved: JsonObject, start: string): boolean | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    const found = Object.entries(saved).find(
      ([path, decision]) => isSamePath(path, folder) && typeof decision === "boolean",
    );

    if (found) return found[1] === true;
    if (dirname(folder) === folder) return undefined;
  }
}

export function readSavedTrust(places: Places): boolean | undefined {
  return findDecision(readObject(trustPath(places)), realPath(places.cwd));
}

/** Reads the saved decisions once, and gives a test for any real path. If they can't be read, nothing is trusted. */
export function readFolderTrust(places: Places): (folder: string) => boolean {
  try {
    const saved = readObject(trustPath(places));
    const trustsByDefault = readObject(piSettingsPath(places)).defaultProjectTrust === "always";

    return (folder) => findDecision(saved, folder) ?? trustsByDefault;
  } catch {
    return () => false;
  }
}

/** Asks the flag, Pi, the saved decisions and Pi's default, in that order. Throws when a file that it needs can't be read. */
export function decideTrust(places: Places, { flag, pi }: TrustHints): Trust {
  if (flag !== undefined) return { trusted: flag, by: "flag" };
  if (pi === false) return { trusted: false, by: "pi" };

  const saved = readSavedTrust(places);
  if (pi && saved !== false) return { trusted: true, by: "pi" };
  if (saved !== undefined) return { trusted: saved, by: "saved" };

  const fallback = readObject(piSettingsPath(places)).defaultProjectTrust;
  if (fallback === "always" || fallback === "never")
    return { trusted: fallback === "always", by: "default" };

  return { trusted: false, by: "nobody" };
}

/** The text of trust.json with this project's decision. Pi crashes on any value in it but a boolean or null. */
export function setTrustDecision(
  text: string | undefined,
  places: Places,
  trusted: boolean,
): string {
  const path = trustPath(places);
  const folder = realPath(places.cwd);
  const key =
    Object.keys(readObject(path, text)).find((saved) => isSamePath(saved, folder)) ?? folder;

  return applyPatches(text ?? "", [{ path: [key], value: trusted }], path);
}
