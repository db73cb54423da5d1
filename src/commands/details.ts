import { appUriOf, hasResources, signatureOf } from "../model/catalog.ts";
import {
  describeAccess,
  describeForReview,
  describeSurroundings,
  describeTarget,
  needsReview,
} from "../model/describe.ts";
import { outputLimit } from "../model/exposure.ts";
import { summaryOf } from "../model/naming.ts";
import type { Problem } from "../model/problem.ts";
import { describeReason } from "../model/reason.ts";
import { locate, type Server } from "../model/server.ts";
import { problemIn } from "../model/state.ts";
import {
  formatTokens,
  grouped,
  type Line,
  plural,
  type Span,
  tildePath,
  toned,
} from "../model/text.ts";
import type { ManagerState } from "../store/store.ts";
import type { ToolRow } from "../store/tools.ts";

const labelled = (label: string, ...text: Span[]): Line => [toned("dim", label.padEnd(7)), ...text];
const keyHints = (hints: [key: string, label: string][]): Span[] =>
  hints.flatMap(([key, label]) => [toned("accent", key), ` ${label}   `]);

/** The problem that `F` repairs. */
export function fixable({ state, warnings, trusted }: Server): Problem | undefined {
  return trusted ? [problemIn(state), ...warnings].find((problem) => problem?.fix) : undefined;
}

function troubleLines(server: Server, { logs }: ManagerState, home: string): Line[] {
  const { state, name } = server;
  if (state.kind === "untrusted")
    return [
      labelled("Try", "Nothing has run. Read this, then ", ...keyHints([["T", "trust or refuse"]])),
    ];
  if (state.kind === "disabled" && server.config?.turnedOffBy)
    return [labelled("Try", ...keyHints([["p", "turn it on in this project"]]))];
  const problem = problemIn(state);
  if (!problem) return [];
  const summary = tildePath(problem.summary, home);
  if (state.kind === "waiting")
    return [
      [toned("warn", summary)],
      labelled("Try", "Read this, then ", ...keyHints([["r", "start it"]])),
    ];
  const stderr = logs.get(name)?.stderr?.length;
  const hints: [string, string][] = problem.fix ? [["F", problem.fix.label]] : [];
  if (state.kind === "needs-auth") hints.push(["s", "sign in"]);
  hints.push(
    state.kind === "invalid" || state.kind === "held" ? ["E", "edit the file"] : ["e", "edit"],
  );
  if (state.kind === "failed") hints.push(["r", "retry"]);
  if (stderr) hints.push(["l", plural(stderr, "stderr line")]);
  return [
    [toned(state.kind === "needs-auth" ? "warn" : "bad", summary)],
    ...(problem.cause ? [problem.cause] : []),
    labelled("Try", problem.next),
    labelled("", ...keyHints(hints)),
  ];
}

/** Everything about a server, most urgent first, with secrets masked. */
export function serverDetails(server: Server, state: ManagerState, home: string): Line[] {
  const { config, catalog, origin, override } = server;
  const [runs = "", ...surroundings] = needsReview(server)
    ? describeForReview(server)
    : [describeTarget(server), ...describeSurroundings(server)];
  const where = (at: typeof origin): string => tildePath(locate(at), home);
  const summary = config && summaryOf(config, catalog);
  const offers = catalog && [
    plural(catalog.tools.length, "tool"),
    hasResources(catalog) && "resources",
    catalog.prompts.length > 0 && `prompts: ${catalog.prompts.map(({ name }) => name).join(", ")}`,
  ];
  const life = config && [
    config.lifecycle ?? "starts when needed",
    `${config.timeoutMs / 1000} s timeout`,
    catalog && `MCP ${catalog.protocol}`,
    server.signedIn && "signed in",
  ];
  const fix = fixable(server)?.fix;
  const lines = [
    ...troubleLines(server, state, home),
    ...describeAccess(server).map((line, at) =>
      labelled(at === 0 ? "Rules" : "", tildePath(line, home)),
    ),
    summary?.replace(/^#+ /, ""),
    ...server.warnings
      .filter(({ summary }) => !problemIn(server.state)?.next.includes(summary))
      .map((warning) =>
        labelled(
          "Note",
          toned("warn", warning.summary),
          `. ${warning.next} `,
          ...keyHints(fix && warning.fix === fix ? [["F", fix.label]] : []),
        ),
      ),
    ...(catalog?.warnings ?? []).map((warning) => labelled("Note", toned("warn", warning))),
    runs && labelled(config?.target.kind === "stdio" || server.raw.command ? "Runs" : "URL", runs),
    ...surroundings.map((line, at) => labelled(at === 0 ? "With" : "", line)),
    labelled("From", where(origin), override ? `, overridden in ${where(override)}` : ""),
    ...server.shadows.map((shadowed) => labelled("Over", `shadows ${where(shadowed)}`)),
    offers && labelled("Has", offers.filter(Boolean).join(", ")),
    life && labelled("Life", life.filter(Boolean).join(" · ")),
  ];
  return lines.filter((line): line is Line => Boolean(line));
}

export function toolDetails(
  { key, server, tool, access, exposure, because }: ToolRow,
  { servers, settings, granted }: ManagerState,
  home: string,
): Line[] {
  const is = access === "ask" ? `${exposure}, and asks first` : exposure;
  const limit = outputLimit(settings, servers.get(server)?.config, tool);
  return [
    [toned("bold", signatureOf(tool).slice(0, 2000))],
    labelled(
      "Is",
      `${is} (${tildePath(describeReason(because), home)}) · ${formatTokens(tool.tokens)} tokens when direct${appUriOf(tool) ? " · has an app" : ""}`,
    ),
    ...(granted.has(key)
      ? [labelled("Now", "allowed for this session   ", ...keyHints([["A", "ask again"]]))]
      : []),
    labelled("Limit", `${grouped(limit.bytes)} bytes of output, from ${limit.from}`),
    tool.description?.trim().slice(0, 20_000) || tool.title || [toned("dim", "No description")],
  ];
}

export function diffLines(diff: string[]): Line[] {
  return diff.map((line) => [
    toned(
      line[0] === "+" ? "good" : line[0] === "-" ? "bad" : line[0] === "@" ? "dim" : undefined,
      line,
    ),
  ]);
}
