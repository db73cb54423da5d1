// A client's rules on our entry name tools as the client sees them there: `db__drop`, or the gateway's `call_tool`.
import type { RuleSummary } from "../../policy/inspect.ts";
import {
  createListLayer,
  createPolicy,
  createQuestionLayer,
  createTableLayers,
} from "../../policy/layers.ts";
import { isException, type LayerOrigin, type Policy, WRITES } from "../../policy/types.ts";
import { matchesPattern } from "../../shared/patterns.ts";
import { stripPrefixFromPattern } from "../read/tool-rules.ts";
import { ENTRY_NAME } from "./entry-format.ts";

export const toBareNames = (server: string, patterns: string[]): string[] =>
  patterns.flatMap((pattern) =>
    stripPrefixFromPattern(`${server}__`, pattern, (text) => text.replaceAll("-", "_")),
  );

const matchesTool = (patterns: string[], tool: string): boolean =>
  patterns.some((pattern) => matchesPattern(pattern, tool));

/** What those rules come to for one server, once the client runs it by itself again. */
export function translateEntryRules(
  server: string,
  { hidden, asked, kept }: RuleSummary,
  isOff: boolean,
  clientName: string,
): Policy {
  const origin: LayerOrigin = {
    file: `${clientName}'s rules for "${ENTRY_NAME}"`,
    scope: "outside",
  };
  const isClosed = (tool: string): boolean =>
    matchesTool(hidden, tool) || (kept !== undefined && !matchesTool(kept, tool));

  // Without `call_tool`, a tool that writes can run only if the client allows it by its own name.
  const allowedByName = toBareNames(server, kept ?? []);
  const onlyReads = { toolExposure: {}, needsReadOnlyMark: true, writingTools: allowedByName };
  const closing = isClosed("call_read_only_tool")
    ? [createListLayer("the list of allowed tools", allowedByName, true, origin)]
    : createTableLayers(onlyReads, origin, false);

  const questions = asked.filter((item) => !isException(item) && item !== WRITES);
  const asksForWrites = asked.includes(WRITES) || matchesTool(questions, "call_tool");
  const askedTools = [
    ...(matchesTool(questions, "call_read_only_tool") ? ["*"] : toBareNames(server, questions)),
    ...(asksForWrites ? [WRITES] : []),
  ];

  const layers = [
    createListLayer("a denial", toBareNames(server, hidden), false, origin),
    createQuestionLayer(askedTools, origin, "a question"),
    ...(isClosed("call_tool") ? closing : []),
  ];

  return createPolicy(origin, layers, isOff ? false : undefined);
}
