import { type ConfigFile, readConfigFile } from "../config/file.ts";
import { registeredSource } from "../config/sources.ts";
import type { Registered } from "./host.ts";

/** Servers that extensions registered. Each is held as the text of a small config, so the same edits apply to it. */
export class RegisteredServers {
  #texts = new Map<string, { original: string; text: string }>();

  /** An edit lasts until the extension registers another config for that name. */
  read(servers: Registered[], draft?: { name: string; text: string }): ConfigFile[] {
    const before = this.#texts;
    this.#texts = new Map();
    return servers.map(({ name, config, extensionPath }) => {
      const original = JSON.stringify({ mcpServers: { [name]: config } });
      const known = before.get(name);
      const entry = known?.original === original ? known : { original, text: original };
      this.#texts.set(name, entry);
      return readConfigFile(
        draft?.name === name ? draft.text : entry.text,
        registeredSource(extensionPath),
      );
    });
  }

  async edit(name: string, change: (text: string) => Promise<string>): Promise<void> {
    const entry = this.#texts.get(name);
    if (entry) entry.text = await change(entry.text);
  }
}
