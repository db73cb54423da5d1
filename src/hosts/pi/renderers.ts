import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { objectOr, stringOr } from "../../shared/json.ts";
import { printable, shorten } from "../../shared/text.ts";
import type { PiModules } from "./modules.ts";

const PREVIEW_ROWS = 5;

export type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;

/** A call as one line and its result as five, until the user expands them. */
export function renderersFor({ agent, tui }: PiModules, label: string): Renderers {
  return {
    renderCall(args, theme, { expanded }) {
      const pairs = Object.entries(objectOr(args)).map(
        ([key, value]) => `${key}=${JSON.stringify(value, null, expanded ? 2 : 0)}`,
      );
      const shown = expanded
        ? pairs.map((pair) => `\n  ${pair}`).join("")
        : shorten(` ${pairs.join(" ")}`, 120);
      return new tui.Text(
        theme.fg("toolTitle", theme.bold(printable(label))) + theme.fg("muted", printable(shown)),
        0,
        0,
      );
    },
    renderResult(result, { expanded }, theme, { isError }): Component {
      const text = printable(
        result.content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n"),
      ).trim();
      const coloured = text
        .split("\n")
        .map((line) => theme.fg(isError ? "error" : "toolOutput", line));
      const body = new tui.Text(text && coloured.join("\n"), 0, 0);
      const saved = stringOr(objectOr(result.details).fullOutputPath);
      return {
        invalidate: () => body.invalidate(),
        render(width) {
          const rows = body.render(width);
          if (expanded || rows.length <= PREVIEW_ROWS) return rows;
          const more = `${theme.fg("muted", `… ${rows.length - PREVIEW_ROWS} more lines,`)} ${agent.keyHint("app.tools.expand", "to expand")}`;
          const notes = [more, ...(saved ? [theme.fg("muted", `Full output: ${saved}`)] : [])];
          return [
            ...rows.slice(0, PREVIEW_ROWS),
            ...notes.map((line) => tui.truncateToWidth(line, width)),
          ];
        },
      };
    },
  };
}
