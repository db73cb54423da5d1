import { namespaceOf } from "../shared/naming.ts";
import type { BrokenFile, Reach } from "./broken-file.ts";
import { claudeRestrictions } from "./claude.ts";
import { type RestrictionsReading, readRestrictingEntry } from "./entry.ts";
import type { ConfigFile } from "./file.ts";
import { overridden, restricted } from "./overlay.ts";
import { findReplacementAbove } from "./replaced-above.ts";
import { restrictingFieldFor } from "./restrictions.ts";
import { type Asking, askingNames } from "./rules.ts";
import type { Definition, ServerConfig, Source } from "./server.ts";
import type { Hold } from "./state.ts";

/** The entry that won a name, and the others that have it. */
export interface Contender {
  server: Definition;
  /** Highest first. */
  shadowed: Definition[];
  /** More than one when the project spells the name in two ways. */
  overrides: NonNullable<Definition["override"]>[];
}

const governs = (source: Source, { origin }: Definition): boolean =>
  source.governs === undefined || source.governs === origin.source.path;

/** What a source that may only restrict says about a server. */
function restrictionsIn(
  { source, servers, claude }: ConfigFile,
  server: Definition,
): RestrictionsReading[] {
  if (source.defines || !governs(source, server)) return [];
  if (claude)
    return [{ restrictions: claudeRestrictions(claude, server.name, source.path), ignored: [] }];
  return servers
    .filter(({ name }) => namespaceOf(name) === namespaceOf(server.name))
    .map(({ raw }) => readRestrictingEntry(raw, source));
}

/**
 * The files whose `settings.approveTools` applies to a server. Its own value takes the place of a setting, except that
 * a project can only add: its settings hold for the user's servers, and the user's for its servers.
 */
function settingFiles(
  files: ConfigFile[],
  { origin }: Definition,
): { file: ConfigFile; isFallback: boolean }[] {
  const setting = files.filter(
    (file) => file.settings.approveTools !== undefined || file.unreadSetting,
  );
  const users = setting.findLast(({ source }) => !source.project);
  return setting
    .filter((file) => file === users || file.source.project)
    .map((file) => ({
      file,
      isFallback: origin.source.project ? file.source.path === origin.source.path : file === users,
    }));
}

const appliesTo = ({ config }: Definition, isFallback: boolean | undefined): boolean =>
  !isFallback || config?.asking.length === 0;

function withAsking(
  config: ServerConfig,
  { server, shadowed }: Contender,
  files: ConfigFile[],
): ServerConfig {
  const settings = settingFiles(files, server).map(
    ({ file, isFallback }): Asking => ({
      field: "settings.approveTools",
      names: askingNames(file.settings.approveTools ?? false),
      file: file.source.path,
      isSetting: true,
      isFallback,
    }),
  );
  // A project that defines one of the user's servers anew doesn't end its questions.
  const users = shadowed.find(
    ({ origin }) => server.origin.source.project && !origin.source.project,
  );
  const applying = settings.filter(({ isFallback }) => appliesTo(server, isFallback));
  return {
    ...config,
    asking: [...config.asking, ...(users?.config?.asking ?? []), ...applying],
    fallbackAsking: settings.find(({ isFallback }) => isFallback)?.names,
  };
}

function holdOn(
  { server, shadowed }: Contender,
  files: ConfigFile[],
  broken: BrokenFile[],
): Hold | undefined {
  const rank = (source: Source): number => files.findIndex((file) => file.source === source);
  const reachOf = (source: Source): Reach => {
    if (rank(source) > rank(server.origin.source) && governs(source, server)) return "entries";
    return server.origin.source.project && !source.project ? "questions" : "settings";
  };
  const unread = shadowed.find(
    ({ problem, origin, raw }) =>
      problem &&
      reachOf(origin.source) === "questions" &&
      Object.keys(raw).some((key) => restrictingFieldFor(key) === "approveTools"),
  );
  if (unread?.problem) {
    const { path } = unread.origin.source;
    const summary = `${path} asks about ${server.name}, in an entry that is invalid`;
    return {
      kind: "held",
      problem: { summary, cause: unread.problem.summary, next: unread.problem.next, file: path },
    };
  }
  const found = broken.find(
    ({ source, mayRestrict }) => rank(source) >= 0 && mayRestrict(server.name, reachOf(source)),
  );
  if (found) {
    const { summary, cause } = found.problem;
    const next = `That file may restrict ${server.name}, so it is held until the file is corrected.`;
    return { kind: "held", problem: { summary, cause, next, file: found.source.path } };
  }
  const repeat = files
    .filter(({ source }) => governs(source, server))
    .flatMap(({ repeats = [] }) => repeats)
    .find(
      ({ restricts }) =>
        restricts === "all" ||
        restricts.some((name) => namespaceOf(name) === namespaceOf(server.name)),
    );
  if (repeat) {
    const next = `The first restricts ${server.name}, so it is held until you make the two one.`;
    return { kind: "held", problem: { ...repeat.problem, next } };
  }
  const problem = settingFiles(files, server).find(
    ({ file, isFallback }) => file.unreadSetting && appliesTo(server, isFallback),
  )?.file.unreadSetting;
  return problem && { kind: "held", problem };
}

function saysOn({ raw, origin }: Definition): boolean {
  const reading = readRestrictingEntry(raw, origin.source);
  return "restrictions" in reading && reading.restrictions.enabled === true;
}

/** Lays what the trusted `files` say about a server over the entry that defines it. */
export function layering(
  files: ConfigFile[],
  broken: BrokenFile[],
): (contender: Contender) => Definition {
  return (contender) => {
    const { server, shadowed, overrides } = contender;
    const { name, origin } = server;
    const definition = {
      ...server,
      shadows: shadowed.map((each) => ({ ...each.origin, raw: each.raw })),
      override: overrides.at(-1),
    };
    if (!server.config || !server.trusted) return definition;

    let config = withAsking(server.config, contender, files);
    let hold = holdOn(contender, files, broken) ?? findReplacementAbove(server, files);
    for (const file of files) {
      for (const reading of restrictionsIn(file, server)) {
        if ("problem" in reading)
          hold ??= { kind: "held", problem: { ...reading.problem, fix: undefined } };
        else config = restricted(config, reading.restrictions, file.source.path);
      }
    }
    // The project's own entry outranks the folders above, as its override does.
    if (config.turnedOffBy && origin.source.overrides && saysOn(server))
      config = { ...config, enabled: true, turnedOffBy: undefined };
    const inherited = config;
    const warnings = [...server.warnings];
    for (const { raw, source } of overrides) {
      const reading = readRestrictingEntry(raw, source);
      if ("problem" in reading)
        return { ...definition, config: undefined, problem: reading.problem };
      config = overridden(name, config, reading.restrictions, origin.source.path);
      const next =
        "A project override sets only whether the server runs, and its tools' access and exposure.";
      warnings.push(...reading.ignored.map(({ summary }) => ({ summary, next })));
    }
    return { ...definition, config, inherited, hold, warnings };
  };
}
