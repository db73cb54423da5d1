// Pi gives its own modules only to TypeScript that it compiles itself, so this one file ships as source.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";

export default async function mcpManager(pi: agent.ExtensionAPI): Promise<void> {
  const bundle = new URL("../dist/extension.js", import.meta.url);
  if (!existsSync(bundle)) {
    throw new Error(
      `mcp-manager is not built. Run "npm ci" in ${fileURLToPath(new URL("..", import.meta.url))}`,
    );
  }

  const { activate } = await import(bundle.href);
  activate(pi, { agent, tui });
}
