import { ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { Servers } from "../../runtime/interfaces.ts";
import { visibleServers } from "../../runtime/tools/offer.ts";
import type { Prompt } from "../../shared/catalog.ts";
import { ServedNames } from "./names.ts";

export interface NamedPrompt {
  name: string;
  server: string;
  prompt: Prompt;
}

export class ServedPrompts {
  readonly #manager: Servers;
  readonly #names = new ServedNames();

  constructor(manager: Servers) {
    this.#manager = manager;
  }

  all(): NamedPrompt[] {
    return visibleServers(this.#manager.store.getState()).flatMap(({ name: server, catalog }) => {
      const prompts = catalog?.prompts ?? [];
      const names = this.#names.assign(
        server,
        prompts.map(({ name }) => name),
      );
      return prompts.map((prompt, at) => ({ name: names[at] as string, server, prompt }));
    });
  }

  /** By its full name, or by its own if only one server has that. */
  named(name: string): NamedPrompt {
    const all = this.all();
    const [only, other] = all.filter(({ prompt }) => prompt.name === name);
    const found = all.find((each) => each.name === name) ?? (other ? undefined : only);
    if (found) return found;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No prompt "${name}"`);
  }
}
