import * as z from "zod/mini";
import { entrySchema, settingsSchema, topLevelSchema } from "../src/config/schema.ts";
import { COMMANDS } from "../src/hosts/tui/commands.ts";
import { keyLabel } from "../src/hosts/tui/context.ts";
import { VIEW_IDS, VIEWS } from "../src/hosts/tui/selectors/views.ts";
import type { View } from "../src/hosts/tui/store/ui.ts";

function keyTable(title: string, view: View | undefined): string {
  const commands = COMMANDS.filter(({ views }) => (view ? views?.includes(view) : !views));
  const rows = commands.map(
    ({ keys, title }) => `| ${keys.map((key) => `\`${keyLabel(key)}\``).join(" ")} | ${title} |`,
  );
  return [`## ${title}`, "", "| Key | Does |", "|---|---|", ...rows].join("\n");
}

function keyReference(): string {
  const sections = [
    "# Keys",
    "<!-- Made by `npm run generate` from src/hosts/tui/commands.ts. -->",
    "Press `?` in the manager to search these keys and run one. They are the same standalone and in Pi, where Pi's `tui.select.*` keybindings also work. To add a server, paste its snippet. Esc closes `/mcp` in Pi, but never the standalone manager.",
    "To change several rows at once, mark them with `m`. Space, `p`, `x`, `A` and `r` act on the marked servers. The exposure keys and `A` act on the marked tools. With no marks, a key acts on the selected row. If only some of the marked servers are on, Space turns those off.",
    keyTable("Everywhere", undefined),
    ...VIEW_IDS.map((view) => keyTable(VIEWS[view].title, view)),
    "## The mouse",
    "The wheel scrolls, and a click picks a view, a row, an option or a field. When the manager asks for your permission, a click only moves the cursor, and Enter answers. To select text, hold Shift (Option in iTerm2), or press `M`. In Pi's fullscreen mode, dragging selects as it does elsewhere in Pi.",
    "## Dialogs",
    "The bottom line lists each dialog's keys. In a form, Tab and the arrows move between fields, Enter submits, and text fields take Ctrl+A, E, K, U and W as a shell does. A question that a server or a call raises while you work [waits for Tab or an arrow](access.md#questions-and-your-keys). Copying uses the terminal's OSC 52 standalone, and Pi's clipboard in Pi.",
  ];
  return `${sections.join("\n\n")}\n`;
}

function configSchema(): string {
  const file = z.looseObject({
    ...topLevelSchema.shape,
    mcpServers: z.optional(z.record(z.string(), entrySchema)),
    inputs: z.optional(
      z.array(
        z.looseObject({
          id: z.string(),
          description: z.optional(z.string()),
          password: z.optional(z.boolean()),
        }),
      ),
    ),
    profiles: z.optional(z.record(z.string(), z.array(z.string()))),
    settings: z.optional(settingsSchema),
  });
  return `${JSON.stringify(z.toJSONSchema(file.register(z.globalRegistry, { title: "mcp.json, as mcp-manager reads it" }), { target: "draft-7" }), null, 2)}\n`;
}

/** Files that are made from the source, by their path. */
export const GENERATED: Record<string, () => string> = {
  "docs/keys.md": keyReference,
  "mcp.schema.json": configSchema,
};
