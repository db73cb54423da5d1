import type { PackageTool } from "./package-tool.ts";

/** Asks a launcher's own tool, so that the user's settings count, such as a minimum age for releases. */
export interface VersionChooser {
  /** The version that the launcher would install. `wanted` is a version, a range, a tag, or empty. No package is run. */
  choose(tool: PackageTool, name: string, wanted: string): Promise<string>;
  /** The publisher's message, if they have withdrawn or deprecated this version. */
  findDeprecation(tool: PackageTool, name: string, version: string): Promise<string | undefined>;
}
