import * as z from "zod/mini";
import { entrySchema, settingsSchema, topLevelSchema } from "../src/config/schema.ts";
import { keyLabel } from "../src/hosts/tui/context.ts";
import type { View } from "../src/hosts/tui/store/ui.ts";
import { VIEW_IDS, VIEWS } from "../src/hosts/tui/store/views.ts";
import { COMMANDS } from "../src/hosts/tui/table.ts";

function printKeyTable(title: string, view: View | undefined): string {
  const commands = COMMANDS.filter(({ views }) => (view ? views?.includes(view) : !views));
  const rows = commands.map(
    ({ keys, title }) => `| ${keys.map((key) => `\`${keyLabel(key)}\``).join(" ")} | ${title} |`,
  );

  return [`## ${title}`, "", "| Key | Does |", "|---|---|", ...rows].join("\n");
}

function printKeyReference(): string {
  const sections = [
    "# Keys",
    "<!-- Made by `npm run generate` from src/hosts/tui/table.ts. -->",
    "The keys are the same standalone and in Pi, where Pi's `tui.select.*` keybindings also work. `?` searches them. A paste opens Add. Space, `p`, `x`, `A` and `r` act on the marked servers, and the exposure keys and `A` on the marked tools; with no marks, on the selected one. If some marked servers are on, Space turns those off. Esc closes `/mcp` in Pi, but never the standalone manager.",
    printKeyTable("Everywhere", undefined),
    ...VIEW_IDS.map((view) => printKeyTable(VIEWS[view].title, view)),
    "## The mouse",
    "The wheel scrolls, and a click picks a view, a row, an option or a field. A click never gives a consent: it moves the cursor, and Enter answers. To select text, hold Shift (Option in iTerm2), or press `M`. In Pi's fullscreen mode, dragging selects as it does elsewhere in Pi.",
    "## Dialogs",
    "The bottom line lists each dialog's keys. In a form, Tab and the arrows move between fields, Enter submits, and text fields take Ctrl+A, E, K, U and W as a shell does. A question that comes unasked [waits for Tab or an arrow](access.md#questions-and-your-keys). Copying uses the terminal's OSC 52 standalone, and Pi's clipboard in Pi.",
  ];

  return `${sections.join("\n\n")}\n`;
}

function printConfigSchema(): string {
  const file = z.looseObject({
    ...topLevelSchema.shape,
    mcpServers: z.optional(z.record(z.string(), entrySchema)),
    profiles: z.optional(z.record(z.string(), z.array(z.string()))),
    settings: z.optional(settingsSchema),
  });
  file.register(z.globalRegistry, { title: "mcp.json, as mcp-manager reads it" });

  return `${JSON.stringify(z.toJSONSchema(file, { target: "draft-7" }), null, 2)}\n`;
}

/** Files that are made from the source, by their path. */
export const GENERATED: Record<string, () => string> = {
  "docs/keys.md": printKeyReference,
  "mcp.schema.json": printConfigSchema,
};
