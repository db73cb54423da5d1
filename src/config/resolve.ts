import { isAbsolute, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { StoredKey } from "../secrets/keys/store.ts";
import { isPlainSetting, isSecretName, isSecretPlace } from "../secrets/secret-names.ts";
import { expandHome, type Places } from "../shared/files/places.ts";
import { readText } from "../shared/files/read.ts";
import { fingerprint, mapValues, own } from "../shared/json.ts";
import { Failure, messageOf } from "../shared/problem.ts";
import { isShellScript } from "../shared/scripts.ts";
import { shellWord } from "./describe.ts";
import { guardLaunch } from "./launch-guard/guard.ts";
import type { ServerConfig, Source, StdioTarget, Target } from "./server.ts";
import { checkAddress, withHeaders } from "./target.ts";
import { expand, variablesIn } from "./values.ts";

export interface Scope {
  server: string;
  places: Places;
  source: Source;
  projectTrusted: boolean;
  /** The stored keys that its entry uses, or why they can't be known. */
  keys: StoredKey[] | Failure;
}

export interface Resolver {
  /** The output of a `!command`. */
  run(command: string, field: string): string;
  /** The value of a key that is in the keychain. */
  fetched?(key: StoredKey): string | undefined;
  /** Told each variable that was used. */
  used?(name: string, value: string, isSecret: boolean): void;
}

interface Rules {
  bare?: boolean;
  /** Variables that the entry's own `env` defines. Launchers such as mcp-remote expand them themselves. */
  leftForChild?: string[];
  /** Stored keys are left for the shell. */
  isScript?: boolean;
}

/** Without this, Windows would take a project's own `npx.cmd` for the one on PATH. */
export const PATH_ONLY: Record<string, string> =
  process.platform === "win32" ? { NoDefaultCurrentDirectoryInExePath: "1" } : {};

const untrusted = (what: string): Failure =>
  new Failure(`${what}, and this project is not trusted`, "Review it with `mcp-manager trust`.");

function unsetFailure(name: string, field: string, { server }: Scope): Failure {
  if (name === "workspaceFolder") return untrusted(`"${field}" uses \${workspaceFolder}`);
  if (name.startsWith("input:")) {
    return new Failure(
      `"${field}" holds VS Code's prompt \${${name}}`,
      "Put the value or a ${VARIABLE} there.",
    );
  }
  const summary = `The variable ${name}, used in "${field}", is not set`;
  if (/^CLAUDE_(?:PLUGIN|PROJECT)_/.test(name))
    return new Failure(summary, "Only Claude Code sets it; write the path there instead.");
  const next = `Store it once, with \`mcp-manager secret set ${shellWord(server)} ${name}\`, or export it before you start.`;
  return new Failure(summary, next, { unsetVariable: name });
}

function storedValue(name: string, { keys }: Scope, resolver: Resolver): string | undefined {
  // The environment's value might be another account's.
  if (keys instanceof Failure) throw keys;
  const key = keys.find((each) => each.name === name);
  if (!key) return undefined;
  const value = key.value ?? resolver.fetched?.(key);
  if (value === undefined) return `\${${name}}`;
  resolver.used?.(name, value, true);
  return value;
}

function variables(
  text: string,
  field: string,
  scope: Scope,
  resolver: Resolver,
  rules: Rules = {},
): string {
  const { places, source, projectTrusted } = scope;
  return expand(text, {
    bare: rules.bare ?? false,
    lookup(name) {
      if (name === "workspaceFolder") return projectTrusted ? places.cwd : undefined;
      const stored = storedValue(name, scope, resolver);
      if (stored !== undefined && rules.isScript) return `\${${name}}`;
      const value = stored ?? own(places.env, name);
      // Pi counts an empty variable as unset; Claude Code doesn't.
      if (value === undefined || (value === "" && source.dialect === "pi")) return undefined;
      const isSecret =
        isSecretName(name) || isSecretPlace(field.split(".")) || !isPlainSetting(name, value);
      if (stored === undefined) resolver.used?.(name, value, isSecret);
      return value;
    },
    unset(name, written) {
      if (rules.leftForChild?.includes(name)) return written;
      throw unsetFailure(name, field, scope);
    },
  });
}

/** Resolves a value of `env`, `headers` or `oauth`: the fields that may hold a command. */
export function resolveValue(
  text: string,
  field: string,
  scope: Scope,
  resolver: Resolver,
): string {
  if (text.startsWith("!") && scope.source.runsCommands) return resolver.run(text.slice(1), field);
  return variables(text, field, scope, resolver, { bare: scope.source.dialect === "pi" });
}

function readEnvFile(written: string, scope: Scope, resolver: Resolver): Record<string, string> {
  const { places, projectTrusted } = scope;
  const given = variables(expandHome(written, places.home), "envFile", scope, resolver);
  // A variable such as NODE_OPTIONS can run the project's code.
  if (!isAbsolute(given) && !projectTrusted) throw untrusted(`"envFile" is in the project`);
  const path = resolve(places.cwd, given);
  const text = readText(path);
  if (text === undefined)
    throw new Failure(`The "envFile" ${path} doesn't exist`, "Create it, or correct the path.");
  const values = parseEnv(text.trim().replace(/\r\n?/g, "\n")) as Record<string, string>;
  for (const [name, value] of Object.entries(values))
    resolver.used?.(name, value, isSecretName(name) || !isPlainSetting(name, value));
  return values;
}

/** The program as its entry describes it. To start it, use `resolveTarget`, which also guards it. */
export function resolveProgram(target: StdioTarget, scope: Scope, resolver: Resolver): StdioTarget {
  const { home, cwd } = scope.places;
  const path = (text: string, field: string, rules?: Rules): string =>
    variables(expandHome(text, home), field, scope, resolver, rules);
  const leftForChild = Object.keys(target.env);
  const isScript = isShellScript([target.command, ...target.args]);
  const stored = (name: string): string | undefined =>
    leftForChild.includes(name) ? undefined : storedValue(name, scope, resolver);
  const argument = (arg: string): string => {
    if (target.expandArgs) return path(arg, "args", { leftForChild, isScript });
    if (isScript) return expandHome(arg, home);
    return expandHome(arg, home).replace(
      /\$\{(\w+)\}/g,
      (written, name) => stored(name) ?? written,
    );
  };
  // A script gets its keys as variables, so that no value is read as code.
  const forScript = (isScript ? variablesIn(target.args) : []).flatMap((name) => {
    const value = stored(name);
    return value === undefined ? [] : [[name, value]];
  });
  return {
    ...target,
    command: path(target.command, "command"),
    args: target.args.map(argument),
    env: {
      ...(!scope.projectTrusted && !target.cwd && PATH_ONLY),
      ...(target.envFile && readEnvFile(target.envFile, scope, resolver)),
      ...Object.fromEntries(forScript),
      ...mapValues(target.env, (text, name) => resolveValue(text, `env.${name}`, scope, resolver)),
    },
    cwd: resolve(cwd, path(target.cwd ?? ".", "cwd")),
  };
}

/** The absolute folders that a `roots` field lists. A relative one is in the working folder. */
export function resolveRoots(folders: string[], scope: Scope, resolver: Resolver): string[] {
  const { cwd, home } = scope.places;

  return folders.map((folder) =>
    resolve(cwd, variables(expandHome(folder, home), "roots", scope, resolver)),
  );
}

/** The target with its variables, commands and `~` resolved. The result must never be stored or shown. */
export function resolveTarget(target: Target, scope: Scope, resolver: Resolver): Target {
  if (target.kind === "stdio")
    return guardLaunch(resolveProgram(target, scope, resolver), scope, { written: target });

  const url = variables(target.url, "url", scope, resolver);
  checkAddress(url, target.auth.kind === "provider");
  const headers = mapValues(target.headers, (text, name) =>
    resolveValue(text, `headers.${name}`, scope, resolver),
  );
  return withHeaders({ ...target, url }, headers);
}

/** The guard's search paths are left out: they differ from shell to shell, and the tool cache would miss. */
function resolveForKey(target: Target, scope: Scope): Target {
  const resolver: Resolver = { run: (command) => `!${command}` };
  if (target.kind !== "stdio") return resolveTarget(target, scope, resolver);

  const program = resolveProgram(target, scope, resolver);
  return { ...guardLaunch(program, scope, { written: target }), env: program.env };
}

/** Changes exactly when the server must be restarted and its cached tools are void. It runs no command. */
export function connectionKey({ target, stateless, roots }: ServerConfig, scope: Scope): string {
  const items = scope.keys instanceof Failure ? [] : scope.keys.flatMap(({ item }) => item ?? []);
  try {
    const folders = resolveRoots(roots || [], scope, { run: () => "" });

    return fingerprint([resolveForKey(target, scope), stateless, ...items, ...folders]);
  } catch (error) {
    return fingerprint([target, messageOf(error), ...items]);
  }
}
