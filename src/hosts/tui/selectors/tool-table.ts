import { getStateProblem, getStateWord } from "../../../config/state.ts";
import type { ManagerState } from "../../../runtime/store/store.ts";
import { getToolRows, type ToolRow } from "../../../runtime/store/tools.ts";
import { getToolTally } from "../../../runtime/store/usage.ts";
import { getOrGuessEffect } from "../../../shared/guess-effect.ts";
import { measureWidth } from "../../../shared/layout.ts";
import { describeProblem } from "../../../shared/problem.ts";
import { formatTokens, type Line, plural, type Tone, withTone } from "../../../shared/text.ts";
import { getCommandKey } from "../commands.ts";
import type { AppState } from "../context.ts";
import { COST_BAR_WIDTH, formatCostBar } from "./line-parts.ts";
import { selectServerList, selectToolList, selectToolNovelty, toolLabel } from "./lists.ts";
import { selectShortReason, selectToolRule } from "./rules.ts";
import type { Column } from "./shapes.ts";
import { selectUsageColumn } from "./usage-column.ts";

const LONGEST_NAME = 48;

const WORD_TONES: Record<string, Tone | undefined> = {
  destructive: "warn",
  unlabelled: "dim",
  direct: "good",
  hidden: "dim",
  ask: "warn",
  refuse: "bad",
};

/** What a tool seems to do, going by its name, when its server doesn't say. */
const GUESSED_EFFECTS = {
  "read-only": "reads?",
  writes: "writes?",
  destructive: "destroys?",
  unlabelled: "unlabelled",
};

const wordCell = (word: string): Line => [withTone(WORD_TONES[word], word)];

function effectCell(row: ToolRow): Line {
  const effect = getOrGuessEffect(row);

  return row.isUnlabelled ? [withTone("dim", GUESSED_EFFECTS[effect])] : wordCell(effect);
}

function nameCell(row: ToolRow, { state, ui }: AppState): Line {
  const novelty = selectToolNovelty(state, row);

  return [
    withTone("accent", ui.marks.has(row.key) ? "* " : "  "),
    withTone("warn", novelty ? `${novelty} ` : ""),
    toolLabel(row, ui.allServers),
  ];
}

function reasonCell(row: ToolRow, { granted }: ManagerState): Line {
  const limits = granted.get(row.key);
  if (limits)
    return [withTone("warn", limits.length > 0 ? "partly allowed for now" : "allowed for now")];
  if (row.argumentRules.length > 0) return plural(row.argumentRules.length, "argument rule");

  return [withTone("dim", selectShortReason(row))];
}

function costCell(row: ToolRow, largestCost: number): Line {
  const { tokens } = row.tool;

  return formatCostBar(selectToolRule(row).exposure === "direct" ? tokens : 0, tokens, largestCost);
}

interface ToolSizes {
  longestName: number;
  largestCost: number;
}

/** Each list is measured once, so that a frame doesn't go through thousands of tools. */
const sizesByList = new WeakMap<ToolRow[], ToolSizes>();

function measureTools(rows: ToolRow[]): ToolSizes {
  const sizes = sizesByList.get(rows) ?? {
    longestName: rows.reduce((max, { tool }) => Math.max(max, measureWidth(tool.name)), 0),
    largestCost: rows.reduce((max, { tool }) => Math.max(max, tool.tokens), 0),
  };
  sizesByList.set(rows, sizes);

  return sizes;
}

function measureListedTools({ state, ui, server: selected }: AppState): ToolSizes {
  const servers = ui.allServers ? state.servers.values() : [selected ?? []].flat();
  let longestName = 18;
  let largestCost = 0;

  for (const server of servers) {
    const sizes = measureTools(getToolRows(server));
    const prefixWidth = ui.allServers ? measureWidth(server.name) + 1 : 0;

    longestName = Math.max(longestName, prefixWidth + sizes.longestName);
    largestCost = Math.max(largestCost, sizes.largestCost);
  }

  return { longestName, largestCost };
}

export function selectToolColumns(scene: AppState): Column<ToolRow>[] {
  const { state, ui } = scene;
  const { longestName, largestCost } = measureListedTools(scene);
  const nameWidth = longestName + 2;
  const isGuess = !ui.allServers && selectToolList(state, ui).selected?.isUnlabelled;

  return [
    {
      title: "  TOOL",
      width: Math.min(nameWidth, LONGEST_NAME),
      growsTo: nameWidth + "changed ".length,
      cell: (row) => nameCell(row, scene),
    },
    { title: "ACCESS", width: 6, cell: (row) => wordCell(selectToolRule(row).access) },
    { title: isGuess ? "OUR GUESS" : "SERVER SAYS", width: 11, dropOrder: 3, cell: effectCell },
    {
      title: "EXPOSURE",
      width: 8,
      dropOrder: 1,
      cell: (row) => wordCell(selectToolRule(row).exposure),
    },
    { title: "BECAUSE", width: 16, dropOrder: 4, cell: (row) => reasonCell(row, state) },
    {
      title: "TOKENS",
      width: 6,
      alignRight: true,
      dropOrder: 2,
      cell: ({ tool }) => formatTokens(tool.tokens),
    },
    ...selectUsageColumn(state, ui.toolSort, (row: ToolRow) => getToolTally(state, row)),
    {
      title: "COST",
      width: COST_BAR_WIDTH,
      dropOrder: 5,
      cell: (row) => costCell(row, largestCost),
    },
  ];
}

/** What to show instead of the table. Undefined when the table has rows. */
export function selectNoToolsText({ state, ui }: AppState): string | undefined {
  const { selected, total } = selectToolList(state, ui);
  const otherServersHint = ui.allServers ? "" : "; Tab looks in every server";

  if (selected) return undefined;
  if (total > 0) return `No tool matches. Esc clears the filter${otherServersHint}.`;

  const server = selectServerList(state, ui).selected;
  if (!server)
    return `No server is selected. Press ${getCommandKey("servers")} to choose or add one.`;

  const problem = getStateProblem(server.state);
  if (problem) return describeProblem(problem);
  if (server.catalog) return `${server.name} offers no tools.`;

  return `${server.name} is ${getStateWord(server.state)}; its tools show once it has connected.`;
}
