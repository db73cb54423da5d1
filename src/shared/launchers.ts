// A launcher is a program that runs a package, a script or an image, which is then the server.

const LAUNCHER =
  /^(?:npx|npm|uvx?|bunx?|pnpx|pnpm|yarn|pipx|node|deno|python[\d.]*|docker|podman|java|dotnet|dnx|go|cargo|cmd)$/;

/** These set up an environment, and then run the launcher that is among their arguments. */
const WRAPPER = /^(?:env|op|mise|asdf|direnv|doppler|dotenv|nice|wsl|conda|poetry)$/;

const LAUNCHER_SUBCOMMAND = /^(?:run|dlx|exec|x|tool|container|compose|\/c)$/;

const OPTION_WITH_VALUE =
  /^(?:-[evpwuC]|-cp|-classpath|--(?:cwd|dir|manifest-path|with-editable|cache-dir|from|with|python|directory|project|prefix|package|registry|index-url|env|env-file|volume|mount|name|network|publish|user|workdir|platform|pull|entrypoint|add-host|net|memory|cpus|gpus|cap-add|cap-drop|security-opt|device|label|hostname|dns|tmpfs|shm-size|cache|loglevel|node-options|prerelease|resolution|python-preference|exclude-newer|verbosity))$/;

/** `/usr/bin/npx` and `npx.cmd` both give `npx`. */
export const getProgramName = (command: string): string =>
  command.replace(/^.*[/\\]|\.(?:exe|cmd)$/g, "");

export const isLauncher = (command: string): boolean => LAUNCHER.test(getProgramName(command));

export const isContainerTool = (command: string): boolean =>
  /^(?:docker|podman)$/.test(getProgramName(command));

/** Whether a launcher reads the word after this option as its value. After any other option, the word is what it runs. */
export const isLauncherValueOption = (option: string = ""): boolean =>
  OPTION_WITH_VALUE.test(option);

/** The position of what a launcher runs, or -1. */
const findLaunched = (args: string[]): number =>
  args.findIndex(
    (arg, at) =>
      !arg.startsWith("-") &&
      !LAUNCHER_SUBCOMMAND.test(arg) &&
      !isLauncherValueOption(args[at - 1]),
  );

/** We don't know a server's options, so any word after an option counts as its value. */
function listPositionalArgs(args: string[]): string[] {
  const followsOption = (at: number): boolean => /^-[^=]+$/.test(args[at - 1] ?? "");

  return args.filter((arg, at) => !arg.startsWith("-") && !followsOption(at));
}

/** What a command line runs, and its positional arguments: `npx -y files --port 1 ~/notes` gives `files` and `~/notes`. */
export function listOperands(command: string, args: string[]): string[] {
  if (!isLauncher(command)) return [command, ...listPositionalArgs(args)];

  const start = findLaunched(args);
  if (start < 0) return [];

  const [launched = "", ...launchedArgs] = args.slice(start);
  if (LAUNCHER.test(launched)) return listOperands(launched, launchedArgs);

  return [launched, ...listPositionalArgs(launchedArgs)];
}

/** The arguments that the server itself gets, without its launchers' own options and what they launch. */
export function listServerWords(command: string, args: string[]): string[] {
  const listFrom = (start: number): string[] =>
    listServerWords(args[start] ?? "", args.slice(start + 1));

  if (isLauncher(command)) {
    const launchedAt = findLaunched(args);

    return launchedAt < 0 ? [] : listFrom(launchedAt);
  }

  const launcherAt = WRAPPER.test(getProgramName(command)) ? args.findIndex(isLauncher) : -1;
  return launcherAt < 0 ? args : listFrom(launcherAt);
}
