import type { Places } from "../files/places.ts";
import { readText, realPath } from "../files/read.ts";
import { type Problem, problemOf } from "../model/problem.ts";
import type { Source } from "../model/server.ts";
import { type ConfigFile, readConfigFile } from "./file.ts";
import { type Merged, mergeFiles } from "./merge.ts";
import { type FileId, fileSources } from "./sources.ts";
import { decideTrust, type Trust, type TrustHints } from "./trust.ts";

export interface Config extends Merged {
  trust: Trust;
  /** Files that can't be read or parsed. Their problems are among `errors`. */
  broken: string[];
}

/** Reads every source. It remembers the last good reading, so a half-typed file doesn't stop running servers. */
export class ConfigLoader {
  readonly sources: Record<FileId, Source>;
  readonly #places: Places;
  readonly #lastGood = new Map<string, string>();
  #trust: Trust = { trusted: false, by: "nobody" };

  constructor(places: Places) {
    this.#places = places;
    this.sources = fileSources(places);
  }

  load(hints: TrustHints, registered: ConfigFile[] = []): Config {
    const errors: Problem[] = [];
    const broken: string[] = [];
    const seen = new Set<string>();
    const read = (source: Source): ConfigFile[] => {
      const real = realPath(source.path);
      if (seen.has(real)) return [];
      seen.add(real);
      try {
        const text = readText(source.path) ?? "";
        const file = readConfigFile(text, source);
        this.#lastGood.set(source.path, text);
        return [file];
      } catch (error) {
        errors.push(problemOf(error));
        broken.push(source.path);
        return [readConfigFile(this.#lastGood.get(source.path) ?? "", source)];
      }
    };

    // The user's files are read first: a project path that leads to one of them is not the project's.
    const user = read(this.sources.user);
    const shared = read(this.sources.shared);
    const { preferProjectMcpJson, projectCommandValues = false } = user[0]?.settings ?? {};
    const project = read(this.sources.project);
    const mcpJson = read({ ...this.sources["mcp-json"], runsCommands: projectCommandValues });
    const middle = preferProjectMcpJson ? [...user, ...mcpJson] : [...mcpJson, ...user];

    try {
      this.#trust = decideTrust(this.#places, hints);
    } catch (error) {
      errors.push(problemOf(error));
    }
    const files = [...registered, ...shared, ...middle, ...project];
    const merged = mergeFiles(files, this.#trust.trusted, this.#places.env.MCP_DIRECT_TOOLS);
    // What is wrong in a project that the user has refused needs no notice at every start.
    const isRefused = !this.#trust.trusted && this.#trust.by !== "nobody";
    const refused = isRefused ? [...project, ...mcpJson].map(({ source }) => source.path) : [];
    const weighed = (problem: Problem): Problem =>
      refused.some((path) => problem.summary.includes(path))
        ? { ...problem, minor: true }
        : problem;
    return {
      ...merged,
      errors: [...errors, ...merged.errors].map(weighed),
      notices: merged.notices.map(weighed),
      broken,
      trust: this.#trust,
    };
  }
}
