// The answers for `add -`. The snippet comes on stdin, so nobody can be asked.

import { describeTarget, describeTargetDetails } from "../../config/describe.ts";
import type { PastedServer, SnippetAlternative } from "../../config/incoming.ts";
import { chooseDestination } from "../../config/incoming.ts";
import type { SaveChoice, ServerDetails } from "../../features/add/flow.ts";
import { refuseRequiredBlanks } from "../../features/add/paste/answers.ts";
import { listBlanks } from "../../features/add/paste/placeholders.ts";
import { UsageFailure } from "../../shared/problem.ts";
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

export function fillInDefaults(servers: PastedServer[], choice: SaveChoice): ServerDetails {
  refuseRequiredBlanks(servers, "The snippet");

  const notes = servers.flatMap(({ notes, warnings = [] }) => [...warnings, ...notes]);
  for (const note of new Set(notes)) warn(note);

  for (const server of servers) {
    const unset = listBlanks(server).flatMap((blank) => (blank.default ? [] : blank.label));
    if (unset.length > 0) warn(`Optional, and given no value: ${unset.join(", ")}`);
  }

  // "user" is what the command has without -l, so the snippet's own scope decides then.
  const destination =
    choice.destination === "user" ? chooseDestination(servers) : choice.destination;

  return {
    ...choice,
    destination,
    getName: ({ name }) => name,
    getValue: (blank) => blank.default ?? "",
  };
}
