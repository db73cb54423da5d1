// Puts the real values into an entry: variables, stored keys, the output of `!command`s, and `~`.
import { isAbsolute, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { StoredKey } from "../secrets/keys/store.ts";
import { isReadableByModel, isSecretName, isSecretPlace } from "../secrets/secret-names.ts";
import { expandHome, type Places } from "../shared/files/places.ts";
import { readText } from "../shared/files/read.ts";
import { fingerprint, getOwn, mapValues } from "../shared/json.ts";
import { Failure, getErrorMessage } from "../shared/problem.ts";
import { isShellScript } from "../shared/scripts.ts";
import { quoteShellWord } from "../shared/shell-quote.ts";
import { guardLaunch } from "./launch-guard/guard.ts";
import type { HttpTarget, ServerConfig, Source, StdioTarget, Target } from "./server.ts";
import { applyResolvedHeaders, checkAddress } from "./target.ts";
import { expandValueText, listVariableNames } from "./values.ts";

export interface ResolveContext {
  server: string;
  places: Places;
  source: Source;
  projectTrusted: boolean;
  /** The stored keys that its entry uses, or why they can't be known. */
  keys: StoredKey[] | Failure;
}

export interface Resolver {
  /** The output of a `!command`. */
  readCommandOutput(command: string, field: string): string;
  /** The value of a key that is in the keychain. */
  readFetchedKey?(key: StoredKey): string | undefined;
  /** Called for each variable that is used, so that a secret can be masked later. */
  onVariableUsed?(name: string, value: string, isSecret: boolean): void;
  /** With this, a variable that is not set stays as it is written, and is no failure. */
  onUnset?(name: string): void;
}

interface VariableRules {
  /** Whether `$NAME` is a variable too. */
  bare?: boolean;
  /** Variables that the entry's own `env` defines. Launchers such as mcp-remote expand them themselves. */
  leftForChild?: string[];
  /** Stored keys stay as `${NAME}`, for the shell to expand. */
  isScript?: boolean;
}

/** Without this, Windows would take a project's own `npx.cmd` for the one on PATH. */
export const WINDOWS_PATH_ONLY_ENV: Record<string, string> =
  process.platform === "win32" ? { NoDefaultCurrentDirectoryInExePath: "1" } : {};

const createTrustFailure = (what: string): Failure =>
  new Failure(
    `${what}, and this project is not trusted`,
    "Review and trust the project with `mcp-manager trust`.",
  );

function createUnsetFailure(name: string, field: string, { server }: ResolveContext): Failure {
  if (name === "workspaceFolder") return createTrustFailure(`"${field}" uses \${workspaceFolder}`);

  if (name.startsWith("input:")) {
    return new Failure(
      `"${field}" holds VS Code's prompt \${${name}}`,
      "Put the value or a ${VARIABLE} there.",
    );
  }

  const summary = `The variable ${name}, used in "${field}", is not set`;
  if (/^CLAUDE_(?:PLUGIN|PROJECT)_/.test(name))
    return new Failure(summary, "Only Claude Code sets it; write the path there instead.");

  const next = `Store it once, with \`mcp-manager secret set ${quoteShellWord(server)} ${name}\`, or export it before you start.`;
  return new Failure(summary, next, { unsetVariable: name });
}

function readStoredKey(
  name: string,
  { keys }: ResolveContext,
  resolver: Resolver,
): string | undefined {
  // Don't fall back to the environment: its value might belong to another account.
  if (keys instanceof Failure) throw keys;

  const key = keys.find((stored) => stored.name === name);
  if (!key) return undefined;

  // A key in the keychain has no value until it is fetched.
  const value = key.value ?? resolver.readFetchedKey?.(key);
  if (value === undefined) return `\${${name}}`;

  resolver.onVariableUsed?.(name, value, true);
  return value;
}

function expandVariables(
  text: string,
  field: string,
  scope: ResolveContext,
  resolver: Resolver,
  rules: VariableRules = {},
): string {
  const { places, source, projectTrusted } = scope;

  return expandValueText(text, {
    bare: rules.bare ?? false,
    lookup(name) {
      if (name === "workspaceFolder") return projectTrusted ? places.cwd : undefined;

      const stored = readStoredKey(name, scope, resolver);
      if (stored !== undefined && rules.isScript) return `\${${name}}`;

      const value = stored ?? getOwn(places.env, name);
      // Pi counts an empty variable as unset; Claude Code doesn't.
      if (value === undefined || (value === "" && source.dialect === "pi")) return undefined;

      const isSecret =
        isSecretName(name) || isSecretPlace(field.split(".")) || !isReadableByModel(name, value);
      if (stored === undefined) resolver.onVariableUsed?.(name, value, isSecret);

      return value;
    },
    unset(name, written) {
      if (rules.leftForChild?.includes(name)) return written;
      if (!resolver.onUnset) throw createUnsetFailure(name, field, scope);

      resolver.onUnset(name);

      return written;
    },
  });
}

/** Resolves a value of `env`, `headers` or `oauth`: the fields that may hold a command. */
export function resolveValue(
  text: string,
  field: string,
  scope: ResolveContext,
  resolver: Resolver,
): string {
  if (text.startsWith("!") && scope.source.runsCommands)
    return resolver.readCommandOutput(text.slice(1), field);

  return expandVariables(text, field, scope, resolver, { bare: scope.source.dialect === "pi" });
}

function readEnvFile(
  written: string,
  scope: ResolveContext,
  resolver: Resolver,
): Record<string, string> {
  const { places, projectTrusted } = scope;
  const expanded = resolvePath(written, "envFile", scope, resolver);

  // A project's env file could run its code, through a variable such as NODE_OPTIONS.
  if (!isAbsolute(expanded) && !projectTrusted)
    throw createTrustFailure(`"envFile" is in the project`);

  const path = resolve(places.cwd, expanded);
  const text = readText(path);
  if (text === undefined)
    throw new Failure(`The "envFile" ${path} doesn't exist`, "Create it, or correct the path.");

  const values = parseEnv(text.trim().replace(/\r\n?/g, "\n")) as Record<string, string>;
  for (const [name, value] of Object.entries(values))
    resolver.onVariableUsed?.(name, value, isSecretName(name) || !isReadableByModel(name, value));

  return values;
}

function resolvePath(
  text: string,
  field: string,
  scope: ResolveContext,
  resolver: Resolver,
): string {
  return expandVariables(expandHome(text, scope.places.home), field, scope, resolver);
}

/** A stored key that the arguments use. A variable of the entry's own `env` wins over it. */
function readArgumentKey(
  name: string,
  target: StdioTarget,
  scope: ResolveContext,
  resolver: Resolver,
): string | undefined {
  return Object.hasOwn(target.env, name) ? undefined : readStoredKey(name, scope, resolver);
}

function resolveArgs(target: StdioTarget, scope: ResolveContext, resolver: Resolver): string[] {
  const isScript = isShellScript([target.command, ...target.args]);
  const args = target.args.map((arg) => expandHome(arg, scope.places.home));

  if (target.expandArgs) {
    const rules = { leftForChild: Object.keys(target.env), isScript };

    return args.map((arg) => expandVariables(arg, "args", scope, resolver, rules));
  }

  if (isScript) return args;

  // Without `expandArgs`, only stored keys are filled in.
  return args.map((arg) =>
    arg.replace(
      /\$\{(\w+)\}/g,
      (written, name) => readArgumentKey(name, target, scope, resolver) ?? written,
    ),
  );
}

/** A script gets its stored keys as variables, so that no value is read as code. */
function resolveScriptKeys(
  target: StdioTarget,
  scope: ResolveContext,
  resolver: Resolver,
): Record<string, string> {
  if (!isShellScript([target.command, ...target.args])) return {};

  const keys = listVariableNames(target.args).flatMap((name) => {
    const value = readArgumentKey(name, target, scope, resolver);

    return value === undefined ? [] : [[name, value]];
  });

  return Object.fromEntries(keys);
}

/** The program as its entry describes it. To start it, use `resolveTarget`, which also guards it. */
export function resolveProgram(
  target: StdioTarget,
  scope: ResolveContext,
  resolver: Resolver,
): StdioTarget {
  const runsInUntrustedProject = !scope.projectTrusted && !target.cwd;

  return {
    ...target,
    command: resolvePath(target.command, "command", scope, resolver),
    args: resolveArgs(target, scope, resolver),
    env: {
      ...(runsInUntrustedProject ? WINDOWS_PATH_ONLY_ENV : {}),
      ...(target.envFile ? readEnvFile(target.envFile, scope, resolver) : {}),
      ...resolveScriptKeys(target, scope, resolver),
      ...mapValues(target.env, (text, name) => resolveValue(text, `env.${name}`, scope, resolver)),
    },
    cwd: resolve(scope.places.cwd, resolvePath(target.cwd ?? ".", "cwd", scope, resolver)),
  };
}

/** The absolute folders that a `roots` field lists. A relative one is in the working folder. */
export function resolveRoots(
  folders: string[],
  scope: ResolveContext,
  resolver: Resolver,
): string[] {
  return folders.map((folder) =>
    resolve(scope.places.cwd, resolvePath(folder, "roots", scope, resolver)),
  );
}

function resolveAddress(
  { url, headers }: HttpTarget,
  scope: ResolveContext,
  resolver: Resolver,
): Pick<HttpTarget, "url" | "headers"> {
  return {
    url: expandVariables(url, "url", scope, resolver),
    headers: mapValues(headers, (text, name) =>
      resolveValue(text, `headers.${name}`, scope, resolver),
    ),
  };
}

/** The target with its variables, commands and `~` resolved. The result must never be stored or shown. */
export function resolveTarget(target: Target, scope: ResolveContext, resolver: Resolver): Target {
  if (target.kind === "stdio")
    return guardLaunch(resolveProgram(target, scope, resolver), scope, { written: target });

  const { url, headers } = resolveAddress(target, scope, resolver);
  checkAddress(url, target.auth.kind === "provider");

  return applyResolvedHeaders({ ...target, url }, headers);
}

/** The guard's search paths are left out: they differ from shell to shell, and the tool cache would miss. */
function resolveForFingerprint(target: Target, scope: ResolveContext): Target {
  const resolver: Resolver = { readCommandOutput: (command) => `!${command}` };
  if (target.kind !== "stdio") return resolveTarget(target, scope, resolver);

  const program = resolveProgram(target, scope, resolver);
  return { ...guardLaunch(program, scope, { written: target }), env: program.env };
}

/** A fingerprint that changes exactly when the server must restart and its cached tools are out of date. It runs no command. */
export function computeConnectionKey(
  { target, stateless, roots }: ServerConfig,
  scope: ResolveContext,
): string {
  const keychainItems =
    scope.keys instanceof Failure ? [] : scope.keys.flatMap(({ item }) => item ?? []);

  try {
    const folders = resolveRoots(roots || [], scope, { readCommandOutput: () => "" });

    return fingerprint([
      resolveForFingerprint(target, scope),
      stateless,
      ...keychainItems,
      ...folders,
    ]);
  } catch (error) {
    return fingerprint([target, getErrorMessage(error), ...keychainItems]);
  }
}

/** The variables that the target needs, and that are neither stored nor in the environment. */
export function findUnsetVariables(target: Target, scope: ResolveContext): string[] {
  const unset: string[] = [];
  const resolver: Resolver = { readCommandOutput: () => "", onUnset: (name) => unset.push(name) };

  try {
    if (target.kind === "stdio") resolveProgram(target, scope, resolver);
    else resolveAddress(target, scope, resolver);
  } catch {
    // Any other fault is reported when the server starts.
  }

  return [...new Set(unset)].filter((name) => /^\w+$/.test(name));
}
