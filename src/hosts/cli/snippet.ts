// The answers for `add -`. The snippet comes on stdin, so nobody can be asked.
import { describeTarget, describeTargetDetails } from "../../config/describe.ts";
import type { PastedServer, SnippetAlternative } from "../../config/incoming.ts";
import type { SaveChoice, ServerDetails } from "../../features/add/flow.ts";
import { type Blank, listBlanks } from "../../features/add/paste/placeholders.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { warn } from "./output.ts";

function summarizeServer({ name, entry }: PastedServer): string {
  const summary = `${name}: ${describeTarget({ raw: entry })}`;
  const settings = describeTargetDetails({ raw: entry });

  return settings.length > 0 ? `${summary} (${settings.join(", ")})` : summary;
}

/** `pick` is the value of `--pick`, which is needed when there are several. */
export function pickAlternative(
  alternatives: SnippetAlternative[],
  pick: unknown,
): SnippetAlternative {
  const isAmbiguous = pick === undefined && alternatives.length > 1;
  const picked = alternatives[Number(pick ?? 1) - 1];
  if (picked && !isAmbiguous) return picked;

  for (const [index, servers] of alternatives.entries())
    warn(`${index + 1}. ${servers.map(summarizeServer).join("; ")}`);

  throw new UsageFailure(
    `The snippet holds ${plural(alternatives.length, "alternative")}`,
    "Choose one with --pick NUMBER.",
  );
}

function describeBlank({ shown, label, isInput }: Blank): string {
  if (isInput || !shown) return `for ${label}`;

  return shown === label ? shown : `${shown} for ${label}`;
}

function refuseRequiredBlanks(servers: PastedServer[]): void {
  const missing = servers.flatMap(listBlanks).filter((blank) => blank.required && !blank.default);
  const names = [...new Set(missing.map(describeBlank))];
  if (names.length === 0) return;

  throw new Failure(
    `The snippet holds the placeholder${names.length > 1 ? "s" : ""} ${names.join(", ")}`,
    "Fill it in, or run `mcp-manager` and paste the snippet there, to be asked for it.",
  );
}

export function fillInDefaults(servers: PastedServer[], choice: SaveChoice): ServerDetails {
  refuseRequiredBlanks(servers);

  const notes = servers.flatMap(({ notes, warnings = [] }) => [...warnings, ...notes]);
  for (const note of new Set(notes)) warn(note);

  if (choice.destination === "user" && servers.some(({ toProject }) => toProject))
    warn("The snippet is meant for the project's file. To save it there, use -l.");

  for (const server of servers) {
    const unset = listBlanks(server).flatMap((blank) => (blank.default ? [] : blank.label));
    if (unset.length > 0) warn(`Optional, and given no value: ${unset.join(", ")}`);
  }

  return { ...choice, getName: ({ name }) => name, getValue: (blank) => blank.default ?? "" };
}
