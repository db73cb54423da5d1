// How npx, pnpm dlx and bunx choose a version.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { getValueAtPath, parseValue } from "../../../config/text/document.ts";
import { parseYaml } from "../../../config/text/yaml.ts";
import { arrayOr, objectOr, parseJson, stringOr } from "../../../shared/json.ts";
import { isExactVersion } from "../../../shared/npx.ts";
import { Failure } from "../../../shared/problem.ts";
import type { VersionChooser } from "./chooser.ts";
import type { PackageTool } from "./package-tool.ts";

const formatSpec = (name: string, wanted: string): string => (wanted ? `${name}@${wanted}` : name);

/** `npm view` ignores `before` and a minimum release age. `npm pack` chooses as npx does. */
async function chooseWithNpm(tool: PackageTool, name: string, wanted: string): Promise<string> {
  const spec = formatSpec(name, wanted);
  const options = [
    "--dry-run",
    "--json",
    "--ignore-scripts",
    "--prefer-online",
    "--fetch-retries=0",
  ];

  // A bare name could be taken for a folder.
  const { stdout } = await tool.run([
    "pack",
    wanted ? spec : `${name}@`,
    ...options,
    ...tool.flags,
  ]);
  const answer = parseJson(stdout) ?? {};

  // npm 12 gives an object by the package's name, and earlier versions a list.
  const version = stringOr(objectOr(Object.values(answer)[0]).version);
  if (version && isExactVersion(version)) return version;

  const { code, summary } = objectOr(objectOr(answer).error);
  const cause = tool.cleanMessage(stringOr(summary));

  if (code === "E404")
    throw new Failure(`npm has no ${name}`, "Check the name. A private package needs `npm login`.");
  if (code === "ETARGET")
    throw new Failure(`npm has no ${spec}`, 'Correct the version in "args".', { cause });

  throw tool.explainFailedLookup(name, stringOr(summary));
}

/** Bun has no such command, and pnpm's runs npm. Without npm, nothing is reported. */
const findDeprecation: VersionChooser["findDeprecation"] = async (tool, name, version) => {
  const args = [
    "view",
    `${name}@${version}`,
    "deprecated",
    "--json",
    "--fetch-retries=0",
    ...tool.flags,
  ];
  const output = await tool
    .run(args, tool.name === "npm" ? {} : { command: "npm" })
    .catch(() => undefined);

  return tool.cleanMessage(stringOr([parseJson(output?.stdout ?? "")].flat()[0]));
};

/** These tools can't be asked. So we let them write a lock file for an empty project, and read the version there. */
function chooseByLockFile(
  lockFile: string,
  readVersion: (text: string, name: string) => unknown,
  ownFlags: string[] = [],
): VersionChooser["choose"] {
  return (tool, name, wanted) =>
    tool.inEmptyFolder([".npmrc", "bunfig.toml"], async (cwd) => {
      await writeFile(join(cwd, "package.json"), "{}");

      const args = [
        "add",
        formatSpec(name, wanted),
        "--lockfile-only",
        "--ignore-scripts",
        ...ownFlags,
        ...tool.flags,
      ];
      const { hasSucceeded, stdout, stderr } = await tool.run(args, { cwd });
      const version =
        hasSucceeded && readVersion(await readFile(join(cwd, lockFile), "utf8"), name);
      if (typeof version === "string" && isExactVersion(version)) return version;

      throw tool.explainFailedLookup(name, /^.*(?:error|ERR_).*$/m.exec(stderr + stdout)?.[0]);
    });
}

function readPnpmVersion(text: string, name: string): unknown {
  // Newer versions put a document about pnpm itself first.
  const lock = objectOr(parseYaml(text.replace(/^.*\n---\n/s, ""), "pnpm-lock.yaml"));
  const version = getValueAtPath(lock, ["importers", ".", "dependencies", name, "version"]);

  // The versions of its peers follow in parentheses.
  return stringOr(version)?.replace(/\(.*/, "");
}

function readBunVersion(text: string, name: string): unknown {
  const [spec] = arrayOr(getValueAtPath(parseValue(text, "bun.lock"), ["packages", name]));

  return stringOr(spec)?.slice(`${name}@`.length);
}

export const NPM: VersionChooser = { choose: chooseWithNpm, findDeprecation };
export const PNPM: VersionChooser = {
  choose: chooseByLockFile("pnpm-lock.yaml", readPnpmVersion),
  findDeprecation,
};
export const BUN: VersionChooser = {
  // Bun would otherwise answer from a list of versions that it fetched earlier.
  choose: chooseByLockFile("bun.lock", readBunVersion, ["--no-cache"]),
  findDeprecation,
};
