// Which folders a server is told to work in. Some servers use their roots in place of the folders in their arguments.
import { statSync } from "node:fs";
import { extname, isAbsolute, resolve } from "node:path";
import { expandHome } from "../shared/files/places.ts";
import { own } from "../shared/json.ts";
import { listServerWords } from "../shared/launchers.ts";
import { isScriptAt } from "../shared/scripts.ts";
import type { Scope } from "./resolve.ts";
import type { Roots, ServerConfig, StdioTarget } from "./server.ts";
import { expand } from "./values.ts";

/** Up to the next `;`, `&` or `|`, and then the quoted or bare words in that. */
const SCRIPT_COMMAND = /(?:"[^"]*"|'[^']*'|[^;&|\n])+/g;
const SCRIPT_WORD = /(?:"[^"]*"|'[^']*'|\S)+/g;

const LOOKS_LIKE_PATH = /^(?:\.{1,2}(?:[/\\]|$)|[a-z]:[/\\])/i;
const PREPARES = /^(?:cd|pushd|mkdir|source|\.|export|set|nvm)$/;

/** The arguments that reach the server itself, also where a script starts it. */
function listArguments(command: string, args: string[]): string[] {
  const script = args.find((_, at) => isScriptAt(command, args, at));
  if (script === undefined) return listServerWords(command, args);

  const inScript = (script.match(SCRIPT_COMMAND) ?? []).flatMap((line) => {
    const words = (line.match(SCRIPT_WORD) ?? []).map((word) => word.replace(/["']/g, ""));
    const start = words.findIndex((word) => !/^(?:exec$|\w+=)/.test(word));
    const [program = "", ...rest] = words.slice(start).filter((word) => !/^\d?[<>]/.test(word));

    return PREPARES.test(program) ? [] : listServerWords(program, rest);
  });

  return [...inScript, ...args.slice(args.indexOf(script) + 1)];
}

/** A variable whose value we don't have may be any folder. */
function expandPath(word: string, target: StdioTarget, { places, keys }: Scope): string {
  const stored = Array.isArray(keys) ? keys : [];
  const lookup = (name: string): string | undefined => {
    if (name === "workspaceFolder" || name === "PWD") return places.cwd;

    return (
      stored.find((key) => key.name === name)?.value ??
      own(target.env, name) ??
      own(places.env, name)
    );
  };

  return expandHome(
    expand(word, { bare: true, lookup, unset: (_, written) => written }),
    places.home,
  );
}

/** A folder that is missing or in a container counts too, or the server would get the working folder instead. */
function isFolder(path: string, cwd: string): boolean {
  try {
    const stats = statSync(resolve(cwd, path), { throwIfNoEntry: false });
    if (stats) return stats.isDirectory();
  } catch {
    // Not every argument is fit to be a path.
  }

  return (
    (isAbsolute(path) || LOOKS_LIKE_PATH.test(path)) && !/^\.[a-z]\w{0,6}$/i.test(extname(path))
  );
}

function namesFolder(target: StdioTarget, scope: Scope): boolean {
  const cwd = resolve(scope.places.cwd, expandPath(target.cwd ?? ".", target, scope));

  return listArguments(target.command, target.args)
    .map((word) => word.replace(/^--?[\w-]+(?:=|$)/, ""))
    .flatMap((value) => [value, ...(value.includes(",") ? value.split(",") : [])])
    .some((value) => value !== "" && isFolder(expandPath(value, target, scope), cwd));
}

/** The folders are as the user wrote them, so they are safe to show. */
export function chooseRoots({ roots, target }: ServerConfig, scope: Scope): Roots {
  if (roots && roots.length > 0) return { kind: "listed", folders: roots };
  if (roots !== undefined) return { kind: "none", because: "setting" };
  if (target.kind === "stdio" && namesFolder(target, scope))
    return { kind: "none", because: "arguments" };

  return { kind: "host", folder: scope.places.cwd };
}
