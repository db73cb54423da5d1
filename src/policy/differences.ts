// Puts the differences between two policies into words.
import { shorten } from "../shared/text.ts";
import type { PolicyDifference } from "./compare.ts";
import { describeReason } from "./reason.ts";
import { ANY_NAME } from "./spelling.ts";

/** What a change may make freer, because the user named it. */
export interface AllowedLoosening {
  /** The server's off switch. */
  switch?: boolean;
  resources?: boolean;
  tool?(name: string): boolean;
}

export const EVERY_TOOL: AllowedLoosening = { tool: () => true };
export const EVERYTHING: AllowedLoosening = { ...EVERY_TOOL, switch: true, resources: true };

export function joinAllowedLoosenings(all: AllowedLoosening[]): AllowedLoosening {
  return {
    switch: all.some((named) => named.switch),
    resources: all.some((named) => named.resources),
    tool: (name) => all.some((named) => named.tool?.(name)),
  };
}

export function isLooseningAllowed(example: PolicyDifference, named: AllowedLoosening): boolean {
  switch (example.kind) {
    case "switch":
    case "resources":
      return named[example.kind] === true;
    case "unsure":
      return named.tool?.(ANY_NAME) === true;
    case "tool":
      return named.tool?.(example.tool.name) === true;
  }
}

const showName = (name: string): string => name.replaceAll(ANY_NAME, "*");

/** Completes "That would also …". */
export function describeLoosening(server: string, example: PolicyDifference): string {
  if (example.kind === "switch") return `turn ${server} on`;
  if (example.kind === "resources") return `give the model the resources of ${server}`;
  if (example.kind !== "tool" || example.before.access === "allow")
    return `change too many patterns of ${server} to check that no tool is freed`;

  const { tool, before } = example;
  const what =
    tool.name === ANY_NAME ? `new tools of ${server}` : `${server}/${showName(tool.name)}`;

  return `${before.access === "ask" ? "stop asking about" : "expose"} ${what} (${describeReason(before.because)})`;
}

/** Tells the user which tools are held more strictly than they asked, because a file can't say it exactly. */
export function describeStricter(server: string, examples: PolicyDifference[]): string[] {
  const tools = examples.filter((example) => example.kind === "tool");

  return (["refuse", "ask"] as const).flatMap((access) => {
    const { known = [], imagined = [] } = Object.groupBy(
      tools.filter(({ after }) => after.access === access),
      ({ isKnown }) => (isKnown ? "known" : "imagined"),
    );
    const names = [
      ...new Set((known.length > 0 ? known : imagined).map(({ tool }) => showName(tool.name))),
    ];
    if (names.length === 0) return [];

    const effect = access === "refuse" ? "are now hidden" : "now ask first";

    return `The rules of ${server} can't be kept exactly, so these tools ${effect}: ${shorten(names.join(", "), 300)}.`;
  });
}
