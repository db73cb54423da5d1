import type { Places } from "../shared/files/places.ts";
import { readFileStamp, readText, realPath } from "../shared/files/read.ts";
import { LIMITS } from "../shared/limits.ts";
import { type Problem, toProblem } from "../shared/problem.ts";
import { type BrokenFile, brokenFile } from "./broken-file.ts";
import { readClaudeRules } from "./claude.ts";
import { type ConfigFile, emptyFile, readConfigFile } from "./file.ts";
import { type Merged, mergeFiles } from "./merge.ts";
import type { Source } from "./server.ts";
import { editTargets, fileSources } from "./sources.ts";
import { decideTrust, type Trust, type TrustHints } from "./trust.ts";

export interface Config extends Merged {
  trust: Trust;
  /** The files that were looked for, lowest first. */
  sources: Source[];
  /** Files that can't be read or parsed. Their problems are among `errors`. */
  brokenFiles: string[];
}

/** Texts that stand in for those of files, to see what a change would do. Each is under its file's real path. */
export type Drafts = ReadonlyMap<string, string>;

/** Reads every source. It remembers the last good reading, so a half-typed file doesn't stop running servers. */
export class ConfigLoader {
  readonly #places: Places;
  readonly #lastGood = new Map<string, { text: string; file: ConfigFile }>();
  /** The last decision for each project folder, which stands while Pi's files can't be read. */
  readonly #trust = new Map<string, Trust>();

  constructor(places: Places) {
    this.#places = places;
  }

  load(hints: TrustHints, registered: ConfigFile[] = [], drafts?: Drafts): Config {
    const { cwd, env } = this.#places;
    const broken: BrokenFile[] = [];
    const errors: Problem[] = [];
    const decide = (folder: string, known: TrustHints): Trust => {
      try {
        const trust = decideTrust({ ...this.#places, cwd: folder }, known);
        if (!drafts) this.#trust.set(folder, trust);
        return trust;
      } catch (error) {
        if (folder === cwd) errors.push(toProblem(error));
        return this.#trust.get(folder) ?? { trusted: false, by: "nobody" };
      }
    };
    const trust = decide(cwd, hints);
    const decisions = new Map([[cwd, trust]]);
    const decisionFor = ({ project }: Source): Trust | undefined => {
      // Pi's answer is about the working folder alone.
      if (project && !decisions.has(project))
        decisions.set(project, decide(project, { flag: hints.flag }));
      return project ? decisions.get(project) : undefined;
    };
    const isWanted = (source: Source): boolean =>
      !source.isSkippedUntilTrusted ||
      (readFileStamp(source.path) !== "" && decisionFor(source)?.trusted === true);
    const files = this.#readAll(broken, drafts, isWanted);
    const merged = mergeFiles({
      files: [...registered, ...files],
      broken,
      isTrusted: (source) => decisionFor(source)?.trusted ?? true,
      directTools: env.MCP_DIRECT_TOOLS,
    });
    // What is wrong in a project that the user has refused needs no notice at every start.
    const refused = files.flatMap(({ source }) => {
      const decision = decisionFor(source);
      return decision && !decision.trusted && decision.by !== "nobody" ? source.path : [];
    });
    const untrusted = files.flatMap(({ source }) =>
      decisionFor(source)?.trusted === false ? source.path : [],
    );
    const weighed = (problem: Problem): Problem => ({
      ...problem,
      ...(refused.some((path) => path === problem.file) && { minor: true }),
      ...(untrusted.some((path) => path === problem.file) && { isUntrusted: true }),
    });

    return {
      ...merged,
      errors: [...broken.map(({ problem }) => problem), ...errors, ...merged.errors].map(weighed),
      notices: merged.notices.map(weighed),
      sources: files.map(({ source }) => source),
      brokenFiles: broken.map(({ source }) => source.path),
      trust,
    };
  }

  /** Lowest first. */
  #readAll(
    broken: BrokenFile[],
    drafts: Drafts | undefined,
    isWanted: (source: Source) => boolean,
  ): ConfigFile[] {
    const { user } = editTargets(this.#places);
    const files = new Map([[realPath(user.path), this.#read(user, broken, drafts)]]);
    const sources = fileSources(this.#places, [...files.values()][0]?.settings ?? {}).filter(
      isWanted,
    );
    // Two paths that lead to one file count once: as the user's if one is, and else as the higher.
    const precedence = ({ defines, project }: Source): number => (defines ? (project ? 1 : 0) : 2);
    for (const source of sources.toReversed().sort((a, b) => precedence(a) - precedence(b))) {
      const isIdle =
        source.format !== "servers" &&
        ![...files.values()].some(
          (file) => file.source.path === source.governs && file.servers.length > 0,
        );
      const real = isIdle ? undefined : realPath(source.path);
      if (real && !files.has(real)) files.set(real, this.#read(source, broken, drafts));
    }
    const rank = ({ source }: ConfigFile): number =>
      sources.findIndex(({ path }) => path === source.path);
    return [...files.values()].sort((a, b) => rank(a) - rank(b));
  }

  #read(source: Source, broken: BrokenFile[], drafts: Drafts | undefined): ConfigFile {
    const { path, format } = source;
    const parse = (text: string): ConfigFile => {
      if (text === "") return emptyFile(source);
      if (format === "servers") return readConfigFile(text, source);
      return { ...emptyFile(source), claude: readClaudeRules(text, source, this.#places.cwd) };
    };
    const parseOrReuse = (text: string): ConfigFile => {
      const known = this.#lastGood.get(path);
      return known?.text === text ? { ...known.file, source } : parse(text);
    };

    const draft = drafts?.get(realPath(path));
    if (draft !== undefined) return parseOrReuse(draft);

    try {
      const text =
        readText(path, format === "servers" ? LIMITS.configBytes : LIMITS.importBytes) ?? "";
      const file = parseOrReuse(text);
      this.#lastGood.set(path, { text, file });
      return file;
    } catch (error) {
      const lastGood = this.#lastGood.get(path)?.text ?? "";
      broken.push(brokenFile(source, { ...toProblem(error), file: path }, lastGood));
      return parse(lastGood);
    }
  }
}
