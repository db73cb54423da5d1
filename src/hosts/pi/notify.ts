import { createWriteStream } from "node:fs";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { toPrintable } from "../../shared/text.ts";

export type Level = "info" | "warning" | "error";

/** Shows a notice. Without a UI, Pi would drop it, so it goes to stderr. */
export function notify(context: ExtensionContext, text: string, level: Level): void {
  if (context.hasUI) context.ui.notify(toPrintable(text), level);
  else process.stderr.write(`${toPrintable(text)}\n`);
}

/** Shows a command's result. Each of Pi's modes needs a different way to reach the user. */
export async function showCommandResult(
  pi: ExtensionAPI,
  context: ExtensionContext,
  text: string,
): Promise<void> {
  if (context.mode === "json")
    return pi.sendMessage({ customType: "mcp", content: toPrintable(text), display: true });
  if (context.mode !== "print") return notify(context, text, "info");

  // Pi redirects `process.stdout` to stderr for extensions, so this writes to the file descriptor.
  const stdout = createWriteStream("", { fd: 1, autoClose: false }).on("error", () => {});
  await new Promise((done) => stdout.write(`${toPrintable(text)}\n`, done));
}
