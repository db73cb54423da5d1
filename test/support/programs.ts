import { existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";

/** The full path of a program that is given by its name or its path. Undefined if it is missing. */
export function findProgram(program) {
  const folders = (process.env.PATH ?? "").split(delimiter);

  return folders.map((folder) => resolve(folder, program)).find((path) => existsSync(path));
}

const INSTALL_COMMANDS = {
  Debian: "sudo apt-get install",
  "conda-forge": "micromamba install -c conda-forge",
};

/** Throws if a program is missing. `packages` gives the package of each program in `source`. */
export function requirePrograms(packages, source = "Debian") {
  const missing = Object.keys(packages).filter((program) => !findProgram(program));
  if (missing.length === 0) return;

  const lines = missing.map((program) => `  ${program} (${source} package ${packages[program]})`);
  const toInstall = new Set(missing.map((program) => packages[program]));

  throw new Error(
    [
      "These tests need programs that are not on the PATH:",
      ...lines,
      `Install them with: ${INSTALL_COMMANDS[source]} ${[...toInstall].join(" ")}`,
    ].join("\n"),
  );
}
