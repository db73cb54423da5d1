import { resolve } from "node:path";
import { expandHome, type Places } from "../files/places.ts";
import { fingerprint, mapValues, own } from "../model/json.ts";
import { Failure, messageOf } from "../model/problem.ts";
import { isPlainSetting, isSecretName, isSecretPlace } from "../model/secret-names.ts";
import type { ServerConfig, Source, Target } from "../model/server.ts";
import { checkAddress, withHeaders } from "./target.ts";
import { expand } from "./values.ts";

export interface Scope {
  places: Places;
  source: Source;
  projectTrusted: boolean;
}

export interface Resolver {
  /** The output of a `!command`. */
  run(command: string, field: string): string;
  /** Told each variable that was used. */
  used?(name: string, value: string, isSecret: boolean): void;
}

interface Rules {
  bare?: boolean;
  /** Variables that the entry's own `env` defines. Launchers such as mcp-remote expand them themselves. */
  leftForChild?: string[];
}

function unsetFailure(name: string, field: string): Failure {
  if (name === "workspaceFolder") {
    return new Failure(
      `"${field}" uses \${workspaceFolder}, and this project is not trusted`,
      "Trust the project.",
    );
  }
  if (name.startsWith("input:")) {
    return new Failure(
      `"${field}" holds VS Code's prompt \${${name}}`,
      "Put the value or a ${VARIABLE} there.",
    );
  }
  const summary = `The variable ${name}, used in "${field}", is not set`;
  if (name.startsWith("CLAUDE_"))
    return new Failure(summary, "Only Claude Code sets it; write the path there instead.");
  return new Failure(summary, `Export it before you start, or give a default: \${${name}:-value}.`);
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
      const value = own(places.env, name);
      // Pi counts an empty variable as unset; Claude Code doesn't.
      if (value === undefined || (value === "" && source.dialect === "pi")) return undefined;
      resolver.used?.(
        name,
        value,
        isSecretName(name) || isSecretPlace(field.split(".")) || !isPlainSetting(name, value),
      );
      return value;
    },
    unset(name, written) {
      if (rules.leftForChild?.includes(name)) return written;
      throw unsetFailure(name, field);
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

/** The target with its variables, commands and `~` resolved. The result must never be stored or shown. */
export function resolveTarget(target: Target, scope: Scope, resolver: Resolver): Target {
  const values = (field: string, record: Record<string, string>): Record<string, string> =>
    mapValues(record, (text, name) => resolveValue(text, `${field}.${name}`, scope, resolver));
  if (target.kind !== "stdio") {
    const url = variables(target.url, "url", scope, resolver);
    checkAddress(url, target.auth.kind === "provider");
    return withHeaders({ ...target, url }, values("headers", target.headers));
  }
  const { home, cwd } = scope.places;
  const path = (text: string, field: string, rules?: Rules): string =>
    variables(expandHome(text, home), field, scope, resolver, rules);
  const leftForChild = Object.keys(target.env);
  return {
    ...target,
    command: path(target.command, "command"),
    args: target.args.map((arg) =>
      target.expandArgs ? path(arg, "args", { leftForChild }) : expandHome(arg, home),
    ),
    env: values("env", target.env),
    cwd: resolve(cwd, path(target.cwd ?? ".", "cwd")),
  };
}

/** Changes exactly when the server must be restarted and its cached tools are void. It runs no command. */
export function connectionKey({ target, stateless }: ServerConfig, scope: Scope): string {
  try {
    return fingerprint([
      resolveTarget(target, scope, { run: (command) => `!${command}` }),
      stateless,
    ]);
  } catch (error) {
    return fingerprint([target, messageOf(error)]);
  }
}
