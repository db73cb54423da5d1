// How uvx chooses a version.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { VersionChooser } from "./chooser.ts";
import type { PackageTool, ToolOutput } from "./package-tool.ts";

/** Building a source package would run its code, so only wheels count. */
const OPTIONS = ["--no-deps", "--no-build", "--no-header", "--no-annotate", "--color=never"];

/** uvx ignores a project's settings, so this runs in an empty folder. */
function resolveRequirement(tool: PackageTool, name: string, range: string): Promise<ToolOutput> {
  return tool.inEmptyFolder([], async (cwd) => {
    await writeFile(join(cwd, "wanted.in"), name + range);

    const refresh = tool.flags.includes("--offline") ? [] : ["--refresh-package", name];

    return tool.run(["pip", "compile", "wanted.in", ...OPTIONS, ...refresh, ...tool.flags], {
      cwd,
    });
  });
}

export const UV: VersionChooser = {
  async choose(tool, name, wanted) {
    const { stdout, stderr } = await resolveRequirement(
      tool,
      name,
      wanted === "latest" ? "" : wanted,
    );
    const version = /==(\d[\w.!+]*)/.exec(stdout)?.[1];
    if (version) return version;

    throw tool.explainFailedLookup(name, stderr.replace(/\s+/g, " "));
  },

  async findDeprecation(tool, name, version) {
    const { stderr } = await resolveRequirement(tool, name, `==${version}`);
    const [isYanked, reason = "its publisher has withdrawn it"] =
      /is yanked(?: \(reason: "(.*)"\))?/.exec(stderr) ?? [];

    return isYanked && tool.cleanMessage(reason);
  },
};

/** For a bare name, uvx prefers a tool that the user has installed. */
export async function isInstalledAsTool(tool: PackageTool, name: string): Promise<boolean> {
  const { stdout } = await tool.run(["tool", "list", "--color=never"]);
  const normalize = (text: string): string => text.toLowerCase().replace(/[-_.]+/g, "-");

  return stdout.split("\n").some((line) => normalize(line).startsWith(`${normalize(name)} v`));
}
