// Puts the differences between two policies into words.
import type { Tool } from "../shared/catalog.ts";
import { shorten } from "../shared/text.ts";
import { isAllowRule } from "./arguments/layers.ts";
import type { PolicyDifference } from "./compare.ts";
import { describeReason } from "./reason.ts";
import { ANY_NAME } from "./spelling.ts";
import type { ArgumentLayer } from "./types.ts";

/** What a change may make freer, because the user named it. */
export interface AllowedLoosening {
  /** The server's off switch. */
  switch?: boolean;
  resources?: boolean;
  tool?(name: string): boolean;
  /** An argument rule that the change may end or, if it allows, add. */
  argumentRule?(layer: ArgumentLayer): boolean;
}

export const EVERY_TOOL: AllowedLoosening = { tool: () => true };
export const EVERYTHING: AllowedLoosening = {
  ...EVERY_TOOL,
  switch: true,
  resources: true,
  argumentRule: () => true,
};

export function joinAllowedLoosenings(all: AllowedLoosening[]): AllowedLoosening {
  return {
    switch: all.some((named) => named.switch),
    resources: all.some((named) => named.resources),
    tool: (name) => all.some((named) => named.tool?.(name)),
    argumentRule: (layer) => all.some((named) => named.argumentRule?.(layer)),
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
    case "calls": {
      // Ending one of a tool's questions can leave only another, to which an allow rule is an exception.
      const mayEndQuestions = isAllowRule(example.layer) && named.tool?.(example.tool.name);

      return Boolean(mayEndQuestions || named.argumentRule?.(example.layer));
    }
  }
}

export const showName = (name: string): string => name.replaceAll(ANY_NAME, "*");

const showTool = (server: string, { name }: Tool): string =>
  name === ANY_NAME ? `new tools of ${server}` : `${server}/${showName(name)}`;

/** Completes "That would also …". */
export function describeLoosening(server: string, example: PolicyDifference): string {
  if (example.kind === "switch") return `turn ${server} on`;
  if (example.kind === "resources") return `give the model the resources of ${server}`;
  if (example.kind === "calls")
    return `free some calls of ${showTool(server, example.tool)} (${example.layer.field} in ${example.layer.file})`;
  if (example.kind !== "tool" || example.before.access === "allow")
    return `change too many patterns of ${server} to check that no tool is freed`;

  const { tool, before } = example;

  return `${before.access === "ask" ? "stop asking about" : "expose"} ${showTool(server, tool)} (${describeReason(before.because)})`;
}

type ToolDifference = Extract<PolicyDifference, { tool: Tool }>;

function describeEffect(example: ToolDifference): string {
  if (example.kind === "tool")
    return example.after.access === "refuse" ? "are now hidden" : "now ask first";

  return isAllowRule(example.layer)
    ? "now ask first also where an argument rule allowed them"
    : "now come under another argument rule";
}

/** Tells the user which tools are held more strictly than they asked, because a file can't say it exactly. */
export function describeStricter(server: string, examples: PolicyDifference[]): string[] {
  const tools = examples.filter((example) => example.kind === "tool" || example.kind === "calls");

  return [...Map.groupBy(tools, describeEffect)].map(([effect, group]) => {
    const known = group.filter(({ isKnown }) => isKnown);
    const names = new Set(
      (known.length > 0 ? known : group).map(({ tool }) => showName(tool.name)),
    );

    return `The rules of ${server} can't be kept exactly, so these tools ${effect}: ${shorten([...names].join(", "), 300)}.`;
  });
}
