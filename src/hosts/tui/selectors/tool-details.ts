import { describeRule } from "../../../config/describe-rules.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { findToolRow, type ToolRow } from "../../../runtime/store/tools.ts";
import { getToolTally } from "../../../runtime/store/usage.ts";
import { describeTally } from "../../../runtime/usage/tallies.ts";
import { formatToolSignature, getAppUri } from "../../../shared/catalog.ts";
import { abbreviateHome, formatTokens, type Line, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { AppState } from "../context.ts";
import type { ScreenRoute } from "../store/routes.ts";
import { keyHints, labelLine } from "./line-parts.ts";
import { toolLabel } from "./lists.ts";
import { selectFullReason, selectOutputLimit, selectToolRule } from "./rules.ts";
import type { ItemPreview } from "./shapes.ts";

const LONGEST_SIGNATURE = 2000;
const LONGEST_DESCRIPTION = 20_000;

function describeToolStatus(row: ToolRow, home: string): string {
  const { access, exposure } = selectToolRule(row);
  const status = access === "ask" ? `${exposure}, and asks first` : exposure;
  const facts = [
    `${status} (${selectFullReason(row, home)})`,
    `${formatTokens(row.tool.tokens)} tokens when direct`,
  ];

  if (getAppUri(row.tool)) facts.push("has an app");

  return facts.join(" · ");
}

function listToolDetails(row: ToolRow, state: ManagerState, home: string): Line[] {
  const { tool } = row;
  const tally = getToolTally(state, row);
  const description = tool.description?.trim().slice(0, LONGEST_DESCRIPTION) || tool.title;
  const lines: Line[] = [
    [withTone("bold", formatToolSignature(tool).slice(0, LONGEST_SIGNATURE))],
    labelLine("Status", describeToolStatus(row, home)),
  ];

  for (const { rule } of row.argumentRules)
    lines.push(labelLine("Rule", abbreviateHome(describeRule(rule), home)));

  const limits = state.granted.get(row.key);
  if (limits) {
    const allowed = ["allowed", limits.join(", "), "for this session"].filter(Boolean).join(" ");

    lines.push(labelLine("Now", `${allowed}   `, ...keyHints(["ask-tool", "ask again"])));
  }

  if (tally) lines.push(labelLine("Use", describeTally(tally)));
  lines.push(labelLine("Limit", selectOutputLimit(state, row)));
  lines.push(description || [withTone("dim", "No description")]);

  return lines;
}

export function selectToolPreview(row: ToolRow, { state }: AppState, home: string): ItemPreview {
  return {
    title: toolLabel(row, true),
    lines: listToolDetails(row, state, home),
    overflowHint: `${getCommandKey("details")} shows all`,
  };
}

/** Undefined once the server no longer has the tool. */
export function selectToolPage(
  { state }: AppState,
  { server, tool }: ScreenRoute<"tool">,
  home: string,
): { lines: Line[]; schema: unknown } | undefined {
  const row = findToolRow(state, server, tool);

  return row && { lines: listToolDetails(row, state, home), schema: row.tool.inputSchema };
}
