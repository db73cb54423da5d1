import {
  describeForReview,
  describeRoots,
  describeTarget,
  describeTargetDetails,
  needsReview,
} from "../../../config/describe.ts";
import {
  describeNewest,
  describeVersion,
  listLookupWarnings,
  readRelease,
} from "../../../config/release.ts";
import { formatOrigin, type Server } from "../../../config/server.ts";
import { getStateProblem, getStateWord } from "../../../config/state.ts";
import { entryHasCommand } from "../../../config/written-entry.ts";
import { findReleaseLookup, type ManagerState } from "../../../runtime/store/store.ts";
import { findEarlierFailure, getServerTally } from "../../../runtime/store/usage.ts";
import { describeTally } from "../../../runtime/usage/tallies.ts";
import { hasResources } from "../../../shared/catalog.ts";
import { summarizeServer } from "../../../shared/naming.ts";
import { abbreviateHome, type Line, plural, withTone } from "../../../shared/text.ts";
import { findFixableProblem } from "../availability.ts";
import type { AppState } from "../context.ts";
import { keyHints, labelLine, labelLines } from "./line-parts.ts";
import { selectExposureCounts, selectServerRules } from "./rules.ts";
import { selectServerTrouble } from "./server-trouble.ts";

function listWarnings(server: Server): Line[] {
  const fix = findFixableProblem(server)?.fix;
  const alreadyShown = getStateProblem(server.state)?.explainedBy;

  const entryWarnings = server.warnings
    .filter(({ summary }) => summary !== alreadyShown)
    .map((warning) => {
      const hint = fix && warning.fix === fix ? keyHints(["fix", fix.label]) : [];

      return labelLine("Note", withTone("warn", warning.summary), `. ${warning.next} `, ...hint);
    });
  const toolWarnings = server.catalog?.warnings ?? [];

  return [
    ...entryWarnings,
    ...toolWarnings.map((text) => labelLine("Note", withTone("warn", text))),
  ];
}

/** The command or URL, then its variables, headers and folder. */
function listTarget(server: Server): Line[] {
  const [target, ...surroundings] = needsReview(server)
    ? describeForReview(server)
    : [describeTarget(server), ...describeTargetDetails(server)];
  const label = entryHasCommand(server) ? "Runs" : "URL";

  return [...(target ? [labelLine(label, target)] : []), ...labelLines("With", surroundings)];
}

function listVersion(server: Server, state: ManagerState): Line[] {
  const release = readRelease(server);
  if (!release || needsReview(server)) return [];

  const lookup = findReleaseLookup(state, server);
  const facts = [release.listed?.name, describeVersion(release, lookup)];

  if (lookup) facts.push(describeNewest(lookup));
  else if (!release.version) facts.push("it can change at any start");

  const text = `${facts.filter(Boolean).join(" · ")}   `;
  const hint = keyHints(["versions", release.version ? "update" : "pin"]);
  const remarks = lookup ? listLookupWarnings(lookup) : [];

  return [
    labelLine("Code", withTone(release.version ? undefined : "warn", text), ...hint),
    ...remarks.map((remark) => labelLine("", withTone("warn", remark))),
  ];
}

function listFiles({ origin, override, shadows }: Server, home: string): Line[] {
  const formatPlace = (place: Server["origin"]): string =>
    abbreviateHome(formatOrigin(place), home);
  const overridden = override ? `, overridden in ${formatPlace(override)}` : "";

  return [
    labelLine("From", formatPlace(origin), overridden),
    ...shadows.map((shadowed) =>
      labelLine("", `used instead of the entry in ${formatPlace(shadowed)}`),
    ),
  ];
}

function listHistory(server: Server, state: ManagerState): Line[] {
  const tally = getServerTally(state, server);
  const failure = findEarlierFailure(state, server);
  const lines: Line[] = [];

  if (tally?.calls) lines.push(labelLine("Use", describeTally(tally)));

  if (failure) {
    const reason = [failure.summary, failure.cause].filter(Boolean).join(": ");
    const hint = failure.stderr.length > 0 ? keyHints(["logs", "its stderr"]) : [];

    lines.push(labelLine("Failed", `${failure.when}: ${reason}  `, ...hint));
  }

  return lines;
}

function listOffers(server: Server): Line[] {
  const { catalog } = server;
  if (!catalog) return [];

  const tools = plural(catalog.tools.length, "tool");
  const exposures = selectExposureCounts(server);
  const prompts = catalog.prompts.map(({ name }) => name);
  const offers = [exposures ? `${tools} (${exposures})` : tools];

  if (hasResources(catalog)) offers.push("resources");
  if (server.listed?.skills?.length) offers.push(plural(server.listed.skills.length, "skill"));
  if (prompts.length > 0) offers.push(`prompts: ${prompts.join(", ")}`);

  return [labelLine("Offers", offers.join(", "))];
}

function listConnectionFacts({ config, catalog, signedIn }: Server): Line[] {
  if (!config) return [];

  const facts = [config.lifecycle ?? "starts when needed", `${config.timeoutMs / 1000} s timeout`];

  if (catalog?.version) facts.push(`version ${catalog.version}`);
  if (catalog) facts.push(`MCP ${catalog.protocol}`);
  if (signedIn) facts.push("signed in");

  return [labelLine("Info", facts.join(" · "))];
}

/** Everything about a server, most urgent first, with secrets masked. */
export function selectServerDetails(server: Server, scene: AppState, home: string): Line[] {
  const { name, config, catalog, keys, roots } = server;
  const { state } = scene;
  const summary = config && summarizeServer(config, catalog)?.replace(/^#+ /, "");
  const lines = selectServerTrouble(server, scene, home);

  if (server.review)
    lines.push(
      labelLine(
        "Review",
        withTone("warn", `${plural(server.review.length, "change")} from outside   `),
        ...keyHints(["review", "read and decide"]),
      ),
    );
  if (state.watched.has(name))
    lines.push(
      labelLine("Watch", "restarts when its code changes   ", ...keyHints(["watch", "stop"])),
    );
  lines.push(...labelLines("Rules", selectServerRules(server, home)));
  if (summary) lines.push(summary);
  lines.push(...listWarnings(server));

  lines.push(...listTarget(server), ...listVersion(server, state));
  if (keys) lines.push(labelLine("Keys", `${keys.map((key) => key.name).join(", ")} stored`));
  lines.push(...listFiles(server, home));
  if (server.lock) lines.push(labelLine("Lock", abbreviateHome(server.lock.path, home)));
  lines.push(...listHistory(server, state));

  lines.push(...listOffers(server));
  if (roots)
    lines.push(
      labelLine(
        "Roots",
        `folders it is told to use: ${abbreviateHome(describeRoots(roots), home)}`,
      ),
    );
  lines.push(...listConnectionFacts(server));

  return lines;
}

/** Undefined once the server has been removed. */
export function selectServerPage(
  scene: AppState,
  name: string,
  home: string,
): { title: string; body: Line[] } | undefined {
  const server = scene.state.servers.get(name);
  if (!server) return undefined;

  return {
    title: `${name} · ${getStateWord(server.state)}`,
    body: selectServerDetails(server, scene, home),
  };
}
