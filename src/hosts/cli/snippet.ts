// `add -`: a snippet on stdin, where nobody can be asked.
import { text as readAll } from "node:stream/consumers";
import { describeSurroundings, describeTarget } from "../../config/describe.ts";
import type { Alternative, Pasted } from "../../config/incoming.ts";
import type { NewServer } from "../../features/add/add-servers.ts";
import { fillBlanks } from "../../features/add/paste/answers.ts";
import { type Blank, blanksOf } from "../../features/add/paste/placeholders.ts";
import { parseSnippet } from "../../features/add/paste/snippet.ts";
import type { Places } from "../../shared/files/places.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { warn } from "./output.ts";

function summaryOf({ name, entry: raw }: Pasted): string {
  const surroundings = describeSurroundings({ raw }).join(", ");
  return `${name}: ${describeTarget({ raw })}${surroundings && ` (${surroundings})`}`;
}

function pickFrom(alternatives: Alternative[], pick: unknown): Alternative {
  const picked = alternatives[Number(pick ?? 1) - 1];
  if (picked && (pick !== undefined || alternatives.length === 1)) return picked;
  for (const [at, servers] of alternatives.entries())
    warn(`${at + 1}. ${servers.map(summaryOf).join("; ")}`);
  throw new UsageFailure(
    `The snippet holds ${plural(alternatives.length, "alternative")}`,
    "Choose one with --pick NUMBER.",
  );
}

function nameOf({ shown, label, isInput }: Blank): string {
  if (isInput || !shown) return `for ${label}`;
  return shown === label ? shown : `${shown} for ${label}`;
}

function refuseBlanks(servers: Pasted[]): void {
  const open = servers.flatMap(blanksOf).filter((blank) => blank.required && !blank.default);
  const names = [...new Set(open.map(nameOf))];
  if (names.length === 0) return;
  throw new Failure(
    `The snippet holds the placeholder${names.length > 1 ? "s" : ""} ${names.join(", ")}`,
    "Fill it in, or paste the snippet into the manager, which asks for it.",
  );
}

function withDefaults(server: Pasted): NewServer {
  const unset = blanksOf(server).flatMap((blank) => (blank.default ? [] : blank.label));
  if (unset.length > 0) warn(`Optional, and given no value: ${unset.join(", ")}`);
  return { name: server.name, ...fillBlanks(server, (blank) => blank.default ?? "") };
}

export async function fromStdin(
  places: Places,
  { pick, local }: Record<string, unknown>,
): Promise<NewServer[]> {
  const servers = pickFrom(parseSnippet(await readAll(process.stdin), places), pick);
  refuseBlanks(servers);
  for (const note of new Set(
    servers.flatMap(({ notes, warnings = [] }) => [...warnings, ...notes]),
  ))
    warn(note);
  if (!local && servers.some(({ toProject }) => toProject))
    warn("The snippet asks for the project's file, which takes -l.");
  return servers.map(withDefaults);
}
