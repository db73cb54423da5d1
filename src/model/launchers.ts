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
  /^(?:-[evpwu]|--(?:from|with|python|directory|project|prefix|package|registry|index-url|env|env-file|volume|mount|name|network|publish|user|workdir|platform|pull|entrypoint|add-host|net|memory|cpus|gpus|cap-add|cap-drop|security-opt|device|label|hostname|dns|tmpfs|shm-size|cache|loglevel|node-options|prerelease|resolution|python-preference|exclude-newer|verbosity))$/;

/** Of a launcher's own flags. After any other, a word is what it runs. */
export const takesAValue = (flag: string = ""): boolean => TAKES_A_VALUE.test(flag);

const OWN_VERB = /^(?:run|dlx|exec|x|tool|container|\/c)$/;

/** What a command line runs, followed by the words after that which are neither flags nor their values. */
export function operandsOf(command: string, args: string[]): string[] {
  const isValue = (at: number): boolean => /^-[^=]+$/.test(args[at - 1] ?? "");
  const after = (start: number): string[] =>
    args.filter((arg, at) => at > start && !arg.startsWith("-") && !isValue(at));
  if (!isLauncher(command)) return [command, ...after(-1)];
  const start = args.findIndex(
    (arg, at) => !arg.startsWith("-") && !OWN_VERB.test(arg) && !takesAValue(args[at - 1]),
  );
  if (start < 0) return [];
  const target = args[start] ?? "";
  return LAUNCHER.test(target)
    ? operandsOf(target, args.slice(start + 1))
    : [target, ...after(start)];
}
