import { randomUUID } from "node:crypto";
import type { Drafts } from "./drafts.ts";
import { type ConfigFile, readConfigFile } from "./file.ts";
import { registeredSource } from "./sources.ts";

export interface RegisteredServer {
  name: string;
  config: unknown;
  extensionPath: string;
}

/** Servers that extensions registered. Each is held as the text of a small config, so the same edits apply to it. */
export class RegisteredServers {
  /** Part of each path, so that an undo in one session can't change another session's servers. */
  readonly #session = randomUUID();
  #texts = new Map<string, { original: string; text: string }>();

  /** A made-up path, so that a registered server can be edited like a file. */
  getVirtualPath(name: string): string {
    return `registered:${this.#session}:${name}:`;
  }

  /** An edit lasts until the extension registers another config for that name. */
  read(servers: RegisteredServer[], drafts?: Drafts): ConfigFile[] {
    const before = this.#texts;
    this.#texts = new Map();

    return servers.map(({ name, config, extensionPath }) => {
      const path = this.getVirtualPath(name);
      const original = JSON.stringify({ mcpServers: { [name]: config } });
      const known = before.get(path);
      const entry = known?.original === original ? known : { original, text: original };

      this.#texts.set(path, entry);

      return readConfigFile(drafts?.texts.get(path) ?? entry.text, registeredSource(extensionPath));
    });
  }

  getText(path: string): string | undefined {
    return this.#texts.get(path)?.text;
  }

  setText(path: string, text: string): void {
    const entry = this.#texts.get(path);
    if (entry) entry.text = text;
  }
}
