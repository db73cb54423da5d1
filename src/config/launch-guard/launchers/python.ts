// The launchers of Python servers.
import { join } from "node:path";
import { isFixedPath } from "../fixed-paths.ts";
import { findEntry, findFile, listNames } from "../folder-files.ts";
import {
  type Call,
  findProjectFile,
  hasOption,
  type Launcher,
  listOptionValues,
} from "./launcher.ts";

const MODULE_FILE = /\.(?:py[cwd]?|so)$/;

/** What `python -m pip` imports before pip takes the working folder off its path. */
const IMPORTED_BY_PIPX =
  /^(?:pip|venv|runpy|pkgutil|importlib|sysconfig|json|types|typing|warnings|collections|functools|operator|keyword|reprlib|heapq|contextlib|weakref|threading|re|enum|linecache)(?:\.|$)/;

/**
 * Does what the `-m` or `-c` after it would, without the working folder on Python's path.
 * `-P` and PYTHONSAFEPATH do the same, but only from Python 3.11.
 */
const RUN_WITH_SAFE_PATH = [
  "import sys",
  "sys.path[:] = filter(None, sys.path)",
  "import runpy",
  "option, code = sys.argv.pop(1), sys.argv.pop(1)",
  "runpy.run_module(code, run_name='__main__', alter_sys=True) if option.endswith('m') else exec(code)",
].join("; ");

/** A module or a package in the folder, of those whose name passes the test. */
export function findModule(folder: string, wanted: RegExp = /^\w/): string | undefined {
  const isModule = (name: string): boolean =>
    MODULE_FILE.test(name) ||
    findFile(join(folder, name), "__init__.py", "__init__.pyc") !== undefined;

  return findEntry(folder, (name) => wanted.test(name) && isModule(name));
}

/** Only `-m` and `-c` put the working folder on the path, and `-I` or `-P` prevents it. */
function importsFrom(folder: string, { ownArgs, cwd }: Call): boolean {
  const hasFlag = (flag: RegExp): boolean => ownArgs.some((arg) => flag.test(arg));

  return folder === cwd && hasFlag(/^-[bBdEOqsSuv]*[mc]/) && !hasFlag(/^-[bBdEOqsSuv]*[IP]/);
}

const python: Launcher = {
  programs: /^(?:python[\d.]*w?|pypy[\d.]*|py)$/,
  runsFiles: true,

  findStandIn(folder, call) {
    if (!importsFrom(folder, call)) return undefined;

    const [topPackage] = /^\w+/.exec(call.operand ?? "") ?? [];
    return findModule(folder) ?? (topPackage && findFile(folder, topPackage));
  },

  // Any subfolder can add to a namespace package, such as `google`.
  isDoubtful: (folder, call) =>
    importsFrom(folder, call) && listNames(folder).some((name) => /^\w+$/.test(name)),

  bypass({ ownArgs, cwd }) {
    const at = ownArgs.findIndex((arg) => /^-[bBdEOqsSuv]*[mc]$/.test(arg));

    // Python 3.13 imports linecache before it runs the code of a `-c`.
    if (at < 0 || findModule(cwd, /^linecache\b/)) return undefined;

    // `-um` becomes `-uc`, which keeps the flags before the `m`.
    const option = (ownArgs[at] ?? "").replace(/m$/, "c");
    return { before: at + 1, words: [option, RUN_WITH_SAFE_PATH] };
  },
};

/** `uvx` and `uv tool run` ignore the working folder. */
const isUvRun = ({ program, ownArgs }: Call): boolean =>
  program === "uv" && ownArgs.includes("run") && !ownArgs.includes("tool");

const uv: Launcher = {
  programs: /^uvx?$/,
  folderOption: /^--directory$/,

  findStandIn(folder, call) {
    const hasOwnProject = listOptionValues(call.ownArgs, /^--project$/).some(isFixedPath);
    if (!isUvRun(call) || hasOwnProject) return undefined;

    return findProjectFile(
      folder,
      call,
      ".venv",
      "pyproject.toml",
      "uv.toml",
      ".python-version",
      ".python-versions",
    );
  },

  // `--no-config` would also drop the user's own settings, such as a private index.
  bypass({ ownArgs, operand = "" }, cleanFolder, strangers) {
    const bringsOwnCode = isFixedPath(operand) || hasOption(ownArgs, /^(?:-w|--with)$/);
    // uv runs the Python in a `.venv` even with `--project` or `--no-project`.
    const hasVenv = strangers.some((folder) => findFile(folder, ".venv"));
    if (!bringsOwnCode || hasVenv || !cleanFolder) return undefined;

    return { before: 1, words: ["--project", cleanFolder] };
  },
};

const pipx: Launcher = {
  programs: /^pipx$/,

  findStandIn(folder, { cwd, operand }) {
    if (folder !== cwd) return undefined;

    // pipx runs a file that has the package's name.
    const localFiles = operand && !isFixedPath(operand) ? [operand] : [];
    return (
      findFile(folder, "__pypackages__", ...localFiles) ?? findModule(folder, IMPORTED_BY_PIPX)
    );
  },
};

const projectManagers: Launcher = {
  programs: /^(?:poetry|pdm|hatch|pipenv|pixi|rye)$/,
  folderOption: /^(?:-C|--directory|--project|--manifest-path)$/,

  findStandIn: (folder, call) =>
    findProjectFile(folder, call, "pyproject.toml", "Pipfile", "hatch.toml", "pixi.toml", ".venv"),
};

export const PYTHON_LAUNCHERS: Launcher[] = [python, uv, pipx, projectManagers];
