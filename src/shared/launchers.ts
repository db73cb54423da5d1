// Programs that run a package, a script or an image, which is then the server.

const LAUNCHER =
  /^(?:npx|npm|uvx?|bunx?|pnpx|pnpm|yarn|pipx|node|deno|python[\d.]*|docker|podman|java|dotnet|dnx|go|cargo|cmd)$/;

/** `/usr/bin/npx` and `npx.cmd` both give `npx`. */
export const programOf = (command: string): string =>
  command.replace(/^.*[/\\]|\.(?:exe|cmd)$/g, "");

export const isLauncher = (command: string): boolean => LAUNCHER.test(programOf(command));

export const isContainerTool = (command: string): boolean =>
  /^(?:docker|podman)$/.test(programOf(command));

const TAKES_A_VALUE =
  /^(?:-[evpwuC]|-cp|-classpath|--(?:cwd|dir|manifest-path|with-editable|cache-dir|from|with|python|directory|project|prefix|package|registry|index-url|env|env-file|volume|mount|name|network|publish|user|workdir|platform|pull|entrypoint|add-host|net|memory|cpus|gpus|cap-add|cap-drop|security-opt|device|label|hostname|dns|tmpfs|shm-size|cache|loglevel|node-options|prerelease|resolution|python-preference|exclude-newer|verbosity))$/;

/** Of a launcher's own flags. After any other, a word is what it runs. */
export const takesAValue = (flag: string = ""): boolean => TAKES_A_VALUE.test(flag);

/** These only prepare the ground for the launcher among their arguments. */
const WRAPPER = /^(?:env|op|mise|asdf|direnv|doppler|dotenv|nice|wsl|conda|poetry)$/;

const OWN_VERB = /^(?:run|dlx|exec|x|tool|container|\/c)$/;

/** The position of what a launcher runs, or -1. */
const findLaunched = (args: string[]): number =>
  args.findIndex(
    (arg, at) => !arg.startsWith("-") && !OWN_VERB.test(arg) && !takesAValue(args[at - 1]),
  );

/** What a command line runs, followed by the words after that which are neither flags nor their values. */
export function operandsOf(command: string, args: string[]): string[] {
  const isValue = (at: number): boolean => /^-[^=]+$/.test(args[at - 1] ?? "");
  const after = (start: number): string[] =>
    args.filter((arg, at) => at > start && !arg.startsWith("-") && !isValue(at));
  if (!isLauncher(command)) return [command, ...after(-1)];
  const start = findLaunched(args);
  if (start < 0) return [];
  const target = args[start] ?? "";
  return LAUNCHER.test(target)
    ? operandsOf(target, args.slice(start + 1))
    : [target, ...after(start)];
}

/** The arguments that the server itself gets, without its launchers' own options and what they launch. */
export function listServerWords(command: string, args: string[]): string[] {
  const start = isLauncher(command) ? findLaunched(args) : args.findIndex(isLauncher);

  if (start >= 0 && (isLauncher(command) || WRAPPER.test(programOf(command))))
    return listServerWords(args[start] ?? "", args.slice(start + 1));

  return isLauncher(command) ? [] : args;
}
