// Reads npm's settings as npm does, without running it. A project's own `.npmrc` is not among them.
import { dirname, isAbsolute, join } from "node:path";
import { parse } from "ini";
import { type Environment, expandHome } from "../../shared/files/places.ts";
import { readTextLeniently, realPath } from "../../shared/files/read.ts";
import type { JsonObject } from "../../shared/json.ts";
import { findOnPath } from "../connection/find-program.ts";

export interface NpmSettings {
  /** The folder that holds `_npx`. */
  cache: string;
  /** Where global packages are installed. */
  prefix: string;
  /** Every setting that is given, by its name in an `.npmrc`. */
  values: JsonObject;
}

const NPX_PROGRAM = /^(.*\/npm)\/bin\/npx-cli\.js$/;

function readEnvironment(env: Environment): JsonObject {
  const entries = Object.entries(env).flatMap(([variable, value]) => {
    const name = /^npm_config_(.+)/i.exec(variable)?.[1];

    return name && value ? [[name.replace(/(?!^)_/g, "-").toLowerCase(), value]] : [];
  });

  return Object.fromEntries(entries);
}

const readNpmrc = (path: string): JsonObject => parse(readTextLeniently(path) ?? "");

/**
 * `command` is the entry's `npx`. Undefined when we can't be sure what it would use: on Windows, for a version
 * manager's shim, and where a setting has a relative path.
 */
export function readNpmSettings(
  command: string,
  env: Environment,
  home: string,
): NpmSettings | undefined {
  const npx = isAbsolute(command) ? command : findOnPath(command, env);
  const npmFolder = NPX_PROGRAM.exec(npx ? realPath(npx) : "")?.[1];
  const node = findOnPath("node", env);
  if (!npmFolder || !node || env.DESTDIR) return undefined;

  let hasRelativePath = false;
  const readPath = (value: unknown, usual: string): string => {
    const text = String(value ?? usual).replace(
      /\$\{(\w+)\}/g,
      (written, name) => env[name] ?? written,
    );
    const path = expandHome(text, env.HOME ?? home);

    hasRelativePath ||= !isAbsolute(path) || path.includes("${");

    return path;
  };

  // Each level may say where the next lower one is.
  const builtIn = readNpmrc(join(npmFolder, "npmrc"));
  const fromEnv = readEnvironment(env);
  const user = readNpmrc(readPath(fromEnv.userconfig ?? builtIn.userconfig, "~/.npmrc"));
  const upper = { ...builtIn, ...user, ...fromEnv };

  const usualPrefix = env.PREFIX || dirname(dirname(realPath(node)));
  const globalFile = readPath(
    upper.globalconfig,
    join(readPath(upper.prefix, usualPrefix), "etc", "npmrc"),
  );
  const values = { ...builtIn, ...readNpmrc(globalFile), ...user, ...fromEnv };
  const settings = {
    cache: readPath(values.cache, "~/.npm"),
    prefix: readPath(values.prefix, usualPrefix),
    values,
  };

  return hasRelativePath ? undefined : settings;
}
