import { listArgumentLayers } from "../policy/arguments/layers.ts";
import type { Places } from "../shared/files/places.ts";
import { readFileStamp, readText, realPath } from "../shared/files/read.ts";
import { LIMITS } from "../shared/limits.ts";
import { type Problem, toProblem } from "../shared/problem.ts";
import { type BrokenFile, inspectBrokenFile } from "./broken-file.ts";
import { readClaudeRules } from "./claude.ts";
import type { Drafts } from "./drafts.ts";
import { type ConfigFile, createEmptyConfigFile, readConfigFile } from "./file.ts";
import { type Dependency, holdServers, LostFolders } from "./lost-folders.ts";
import { type Merged, mergeFiles, type Stack } from "./merge.ts";
import { withoutNeedlessPiWarnings } from "./pi-built-in.ts";
import { refuseEmptyPrivateFile } from "./private-files.ts";
import type { ProjectAcceptance } from "./review/accepted-project.ts";
import { LockReader } from "./review/locks.ts";
import { ProjectReviewer, type SaveRecord } from "./review/project-review.ts";
import type { Definition, Source } from "./server.ts";
import { fileSources, listOtherWorkspaces, userSource } from "./sources.ts";
import { decideTrust, type Trust, type TrustHints } from "./trust.ts";

export interface Config extends Merged {
  trust: Trust;
  /** The files that were looked for, lowest first. */
  sources: Source[];
  /** Files that can't be read or parsed. Their problems are among `errors`. */
  brokenFiles: string[];
  /** Absent while the project isn't trusted. */
  project?: ProjectAcceptance | undefined;
}

/** Of two paths that lead to the same file, the source with the lower number is used. */
function getReadOrder({ defines, project }: Source): number {
  if (!defines) return 2;

  return project ? 1 : 0;
}

/** Claude Code's files only restrict the servers of a .mcp.json, so they matter only if it has some. */
function isWorthReading(source: Source, filesRead: ConfigFile[]): boolean {
  if (source.format === "servers") return true;

  return filesRead.some((file) => file.source.path === source.governs && file.servers.length > 0);
}

/** Marks a problem in an untrusted file. If the user has refused the project, it needs no notice at every start. */
function markUntrustedProblem(problem: Problem, trust: Trust | undefined): Problem {
  if (!trust || trust.trusted) return problem;
  if (trust.by === "nobody") return { ...problem, isUntrusted: true };

  return { ...problem, minor: true, isUntrusted: true };
}

/** Reads every source. It remembers the last good reading, so a half-typed file doesn't stop running servers. */
export class ConfigLoader {
  readonly #places: Places;
  readonly #lastGood = new Map<string, { text: string; file: ConfigFile }>();
  /** The last decision for each project folder, which is used while Pi's files can't be read. */
  readonly #lastTrust = new Map<string, Trust>();
  readonly #reviewer: ProjectReviewer;
  readonly #locks: LockReader;
  readonly lostFolders = new LostFolders();

  /** With `saveRecord`, a trusted project that is loaded for the first time is recorded as seen. */
  constructor(places: Places, saveRecord?: SaveRecord) {
    this.#places = places;
    this.#reviewer = new ProjectReviewer(places, saveRecord);
    this.#locks = new LockReader(places);
  }

  load(hints: TrustHints, registered: ConfigFile[] = [], drafts?: Drafts): Config {
    const { cwd, env, home } = this.#places;
    const broken: BrokenFile[] = [];
    const errors: Problem[] = [];

    const decideFolderTrust = (folder: string, folderHints: TrustHints): Trust => {
      try {
        const trust = decideTrust({ ...this.#places, cwd: folder }, folderHints);
        if (!drafts) this.#lastTrust.set(folder, trust);

        return trust;
      } catch (error) {
        if (folder === cwd) errors.push(toProblem(error));

        return this.#lastTrust.get(folder) ?? { trusted: false, by: "nobody" };
      }
    };

    const trust = decideFolderTrust(cwd, hints);
    const decisions = new Map([[cwd, trust]]);
    const getSourceTrust = ({ project }: Source): Trust | undefined => {
      if (!project) return undefined;

      // Pi's answer applies to the working folder only, so other folders get just the command-line flag.
      if (!decisions.has(project))
        decisions.set(project, decideFolderTrust(project, { flag: hints.flag }));

      return decisions.get(project);
    };

    const shouldRead = (source: Source): boolean =>
      !source.isSkippedUntilTrusted ||
      (readFileStamp(source.path) !== "" && getSourceTrust(source)?.trusted === true);

    const files = this.#readAll(broken, drafts, shouldRead);
    const stack: Stack = {
      files: [...registered, ...files],
      broken,
      isTrusted: (source) => getSourceTrust(source)?.trusted ?? true,
      directTools: env.MCP_DIRECT_TOOLS,
      folders: { home, cwd, otherWorkspaces: listOtherWorkspaces(this.#places) },
    };
    const merged = mergeFiles(stack);
    const reviewed = this.#reviewer.review(stack, merged, trust.trusted, drafts);
    const servers = withoutNeedlessPiWarnings(this.#places, this.#locks.addLocks(reviewed.servers));

    const lostFolder =
      !drafts && this.lostFolders.find(this.#listDependencies(files, servers), this.#places);
    if (lostFolder) errors.push(lostFolder);

    const markProblem = (problem: Problem): Problem => {
      const file = files.find(({ source }) => source.path === problem.file);

      return markUntrustedProblem(problem, file && getSourceTrust(file.source));
    };

    return {
      ...merged,
      ...reviewed,
      servers: lostFolder ? holdServers(servers, lostFolder) : servers,
      errors: [...broken.map(({ problem }) => problem), ...errors, ...merged.errors].map(
        markProblem,
      ),
      notices: merged.notices.map(markProblem),
      sources: files.map(({ source }) => source),
      brokenFiles: broken.map(({ source }) => source.path),
      trust,
    };
  }

  /** The projects' files that exist. The paths in argument rules depend on the working folder itself. */
  #listDependencies(files: ConfigFile[], servers: Definition[]): Dependency[] {
    const { cwd } = this.#places;
    const dependencies = files.flatMap(({ source: { path, project, privateFolder } }) => {
      const folder = project ?? privateFolder;

      return folder && this.#lastGood.get(path)?.text ? { path, folder } : [];
    });
    const hasArgumentRules = servers.some(
      ({ config }) => config && listArgumentLayers(config.policy).length > 0,
    );

    if (hasArgumentRules) dependencies.push({ path: cwd, folder: cwd });

    return dependencies;
  }

  /** Lowest first. */
  #readAll(
    broken: BrokenFile[],
    drafts: Drafts | undefined,
    shouldRead: (source: Source) => boolean,
  ): ConfigFile[] {
    const user = userSource(this.#places);
    const userFile = this.#read(user, broken, drafts);
    const files = new Map([[realPath(user.path), userFile]]);
    const sources = fileSources(this.#places, userFile.settings).filter(shouldRead);

    // Two paths that lead to one file count once: as the user's source if one is, and else as the higher source.
    for (const source of sources.toReversed().sort((a, b) => getReadOrder(a) - getReadOrder(b))) {
      if (!isWorthReading(source, [...files.values()])) continue;

      const path = realPath(source.path);
      if (!files.has(path)) files.set(path, this.#read(source, broken, drafts));
    }

    const rank = ({ source }: ConfigFile): number =>
      sources.findIndex(({ path }) => path === source.path);

    return [...files.values()].sort((a, b) => rank(a) - rank(b));
  }

  #read(source: Source, broken: BrokenFile[], drafts: Drafts | undefined): ConfigFile {
    const { path, format } = source;

    const parse = (text: string): ConfigFile => {
      if (text === "") return createEmptyConfigFile(source);
      if (format === "servers") return readConfigFile(text, source, this.#lastGood.get(path)?.file);

      return {
        ...createEmptyConfigFile(source),
        claude: readClaudeRules(text, source, this.#places.cwd),
      };
    };

    const parseOrReuse = (text: string): ConfigFile => {
      const known = this.#lastGood.get(path);

      return known?.text === text ? { ...known.file, source } : parse(text);
    };

    const draft = drafts?.texts.get(realPath(path));
    if (draft !== undefined) return parseOrReuse(draft);

    try {
      const maxBytes = format === "servers" ? LIMITS.configBytes : LIMITS.importBytes;
      const stored = readText(path, maxBytes);
      if (source.privateTo) refuseEmptyPrivateFile(stored, path);

      const text = stored ?? "";
      const file = parseOrReuse(text);
      this.#lastGood.set(path, { text, file });

      return file;
    } catch (error) {
      const lastGood = this.#lastGood.get(path)?.text ?? "";
      broken.push(inspectBrokenFile(source, { ...toProblem(error), file: path }, lastGood));

      return parse(lastGood);
    }
  }
}
