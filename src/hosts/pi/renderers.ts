import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { objectOr, stringOr } from "../../shared/json.ts";
import { shorten, toPrintable } from "../../shared/text.ts";
import type { PiModules } from "./modules.ts";

const PREVIEW_ROWS = 5;

export type Renderers = Pick<ToolDefinition, "renderCall" | "renderResult">;

/** Draws a call in one line and its result in five, until the user expands them. */
export function createRenderers({ agent, tui }: PiModules, label: string): Renderers {
  return {
    renderCall(args, theme, { expanded }) {
      const pairs = Object.entries(objectOr(args)).map(
        ([key, value]) => `${key}=${JSON.stringify(value, null, expanded ? 2 : 0)}`,
      );
      const argumentText = expanded
        ? pairs.map((pair) => `\n  ${pair}`).join("")
        : shorten(` ${pairs.join(" ")}`, 120);

      return new tui.Text(
        theme.fg("toolTitle", theme.bold(toPrintable(label))) +
          theme.fg("muted", toPrintable(argumentText)),
        0,
        0,
      );
    },
    renderResult(result, { expanded }, theme, { isError }): Component {
      const text = toPrintable(
        result.content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n"),
      ).trim();
      const colouredLines = text
        .split("\n")
        .map((line) => theme.fg(isError ? "error" : "toolOutput", line));
      const body = new tui.Text(text && colouredLines.join("\n"), 0, 0);
      const fullOutputPath = stringOr(objectOr(result.details).fullOutputPath);

      return {
        invalidate: () => body.invalidate(),
        render(width) {
          const rows = body.render(width);
          if (expanded || rows.length <= PREVIEW_ROWS) return rows;

          const hiddenRows = theme.fg("muted", `… ${rows.length - PREVIEW_ROWS} more lines,`);
          const notes = [`${hiddenRows} ${agent.keyHint("app.tools.expand", "to expand")}`];
          if (fullOutputPath) notes.push(theme.fg("muted", `Full output: ${fullOutputPath}`));

          return [
            ...rows.slice(0, PREVIEW_ROWS),
            ...notes.map((line) => tui.truncateToWidth(line, width)),
          ];
        },
      };
    },
  };
}
