import {
  describeForReview,
  describeRoots,
  describeSurroundings,
  describeTarget,
  needsReview,
} from "../../src/config/describe.ts";
import { outputLimit } from "../../src/config/output-limit.ts";
import { describeNewest, describeVersion, releaseOf, remarksOn } from "../../src/config/release.ts";
import { locate, type Server } from "../../src/config/server.ts";
import { describeLeftOut, problemIn } from "../../src/config/state.ts";
import { fixable } from "../../src/hosts/tui/availability.ts";
import type { CommandId, Scene } from "../../src/hosts/tui/context.ts";
import type { UiState } from "../../src/hosts/tui/store/ui.ts";
import { describeAccess } from "../../src/policy/inspect.ts";
import { describeReason } from "../../src/policy/reason.ts";
import { lookupOf, type ManagerState } from "../../src/runtime/store/store.ts";
import type { ToolRow } from "../../src/runtime/store/tools.ts";
import { earlierFailure, serverTally, toolTally } from "../../src/runtime/store/usage.ts";
import { describeTally } from "../../src/runtime/usage/tallies.ts";
import { appUriOf, hasResources, signatureOf } from "../../src/shared/catalog.ts";
import { summaryOf } from "../../src/shared/naming.ts";
import {
  formatTokens,
  grouped,
  type Line,
  plural,
  tildePath,
  toned,
} from "../../src/shared/text.ts";
import { keyHints, labelled } from "../parts/spans.ts";

export const secondsSince = (since: number, { now }: UiState): number =>
  Math.max(0, Math.round((now - since) / 1000));

function troubleLines(server: Server, { state: { logs }, ui }: Scene, home: string): Line[] {
  const { state, name } = server;
  if (state.kind === "connecting") {
    const said = logs.get(name)?.stderr?.at(-1)?.text;
    return [
      [toned("accent", `Connecting for ${secondsSince(state.since, ui)} s`)],
      ...(said ? [labelled("Said", said)] : []),
    ];
  }
  if (state.kind === "untrusted")
    return [
      labelled(
        "Try",
        "Nothing has run. Read this, then ",
        ...keyHints(["trust", "trust or refuse"]),
      ),
    ];
  if (state.kind === "disabled" && server.config?.policy.turnedOffBy?.file)
    return [labelled("Try", ...keyHints(["project", "turn it on in this project"]))];
  if (state.kind === "outside")
    return [labelled("Now", `${describeLeftOut(state)}   `, ...keyHints(["profiles", "switch"]))];
  if (state.kind === "paused")
    return [labelled("Now", `${describeLeftOut(state)}   `, ...keyHints(["pause", "resume"]))];
  const problem = problemIn(state);
  if (!problem) return [];
  const summary = tildePath(problem.summary, home);
  if (state.kind === "waiting")
    return [
      [toned("warn", summary)],
      labelled("Try", "Read this, then ", ...keyHints(["reconnect", "start it"])),
    ];
  const stderr = logs.get(name)?.stderr?.length;
  const hints: [CommandId, string][] = problem.fix ? [["fix", problem.fix.label]] : [];
  if (problem.unsetVariable) hints.push(["stored-keys", "enter it now"]);
  if (state.kind === "needs-auth") hints.push(["sign-in", "sign in"]);
  hints.push(
    state.kind === "invalid" || state.kind === "held"
      ? ["edit-file", "edit the file"]
      : ["edit", "edit"],
  );
  if (state.kind === "failed") hints.push(["reconnect", "retry"]);
  if (stderr) hints.push(["logs", plural(stderr, "stderr line")]);
  return [
    [toned(state.kind === "needs-auth" ? "warn" : "bad", summary)],
    ...(problem.cause ? [problem.cause] : []),
    labelled("Try", problem.next),
    labelled("", ...keyHints(...hints)),
  ];
}

function versionLines(server: Server, { state }: Scene): Line[] {
  const [release, lookup] = [releaseOf(server), lookupOf(state, server)];
  if (!release || needsReview(server)) return [];
  const facts = [
    release.listed?.name,
    describeVersion(release, lookup),
    lookup ? describeNewest(lookup) : !release.version && "it can change at any start",
  ];
  return [
    labelled(
      "Code",
      toned(release.version ? undefined : "warn", `${facts.filter(Boolean).join(" · ")}   `),
      ...keyHints(["versions", release.version ? "update" : "pin"]),
    ),
    ...(lookup ? remarksOn(lookup) : []).map((text) => labelled("", toned("warn", text))),
  ];
}

/** Everything about a server, most urgent first, with secrets masked. */
export function serverDetails(server: Server, scene: Scene, home: string): Line[] {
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
    catalog?.version && `version ${catalog.version}`,
    catalog && `MCP ${catalog.protocol}`,
    server.signedIn && "signed in",
  ];
  const fix = fixable(server)?.fix;
  const [failure, tally] = [earlierFailure(scene.state, server), serverTally(scene.state, server)];
  const past =
    failure &&
    labelled(
      "Failed",
      `${failure.when}: ${[failure.summary, failure.cause].filter(Boolean).join(": ")}  `,
      ...(failure.stderr.length > 0 ? keyHints(["logs", "its stderr"]) : []),
    );
  const lines = [
    ...troubleLines(server, scene, home),
    scene.state.watched.has(server.name) &&
      labelled("Watch", "restarts when its code changes   ", ...keyHints(["watch", "stop"])),
    ...(server.config ? describeAccess(server.config.policy) : []).map((line, at) =>
      labelled(at === 0 ? "Rules" : "", tildePath(line, home)),
    ),
    summary?.replace(/^#+ /, ""),
    ...server.warnings
      .filter(({ summary }) => summary !== problemIn(server.state)?.explainedBy)
      .map((warning) =>
        labelled(
          "Note",
          toned("warn", warning.summary),
          `. ${warning.next} `,
          ...(fix && warning.fix === fix ? keyHints(["fix", fix.label]) : []),
        ),
      ),
    ...(catalog?.warnings ?? []).map((warning) => labelled("Note", toned("warn", warning))),
    runs && labelled(config?.target.kind === "stdio" || server.raw.command ? "Runs" : "URL", runs),
    ...surroundings.map((line, at) => labelled(at === 0 ? "With" : "", line)),
    ...versionLines(server, scene),
    server.keys && labelled("Keys", `${server.keys.map(({ name }) => name).join(", ")} stored`),
    labelled("From", where(origin), override ? `, overridden in ${where(override)}` : ""),
    ...server.shadows.map((shadowed) => labelled("Over", `shadows ${where(shadowed)}`)),
    tally?.calls && labelled("Use", describeTally(tally)),
    past,
    offers && labelled("Has", offers.filter(Boolean).join(", ")),
    server.roots && labelled("Roots", tildePath(describeRoots(server.roots), home)),
    life && labelled("Life", life.filter(Boolean).join(" · ")),
  ];
  return lines.filter((line): line is Line => Boolean(line));
}

export function toolDetails(row: ToolRow, state: ManagerState, home: string): Line[] {
  const { key, server, tool, access, exposure, because } = row;
  const { servers, settings, granted } = state;
  const tally = toolTally(state, row);
  const is = access === "ask" ? `${exposure}, and asks first` : exposure;
  const limit = outputLimit(settings, servers.get(server)?.config, tool);
  return [
    [toned("bold", signatureOf(tool).slice(0, 2000))],
    labelled(
      "Is",
      `${is} (${tildePath(describeReason(because), home)}) · ${formatTokens(tool.tokens)} tokens when direct${appUriOf(tool) ? " · has an app" : ""}`,
    ),
    ...(granted.has(key)
      ? [labelled("Now", "allowed for this session   ", ...keyHints(["ask-tool", "ask again"]))]
      : []),
    ...(tally ? [labelled("Use", describeTally(tally))] : []),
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
