import { isSpecType, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { ServerLookup } from "../../runtime/interfaces.ts";
import { listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import type { Prompt } from "../../shared/catalog.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { ServedNames } from "./names.ts";
import { keepValidFields } from "./valid-items.ts";

export interface NamedPrompt {
  name: string;
  server: string;
  prompt: Prompt;
}

export class ServedPrompts {
  readonly #manager: ServerLookup;
  readonly #names = new ServedNames();

  constructor(manager: ServerLookup) {
    this.#manager = manager;
  }

  list(): NamedPrompt[] {
    return listServersVisibleToModel(this.#manager.store.getState()).flatMap(
      ({ name: server, catalog }) => {
        const prompts = catalog?.prompts ?? [];
        const names = this.#names.assign(
          server,
          prompts.map(({ name }) => name),
        );
        return prompts.map((prompt, index) => ({ name: names[index] as string, server, prompt }));
      },
    );
  }

  declare(): JsonObject[] {
    return this.list()
      .map(({ name, prompt }) => keepValidFields({ name }, { ...prompt }, isSpecType.Prompt))
      .filter(isObject);
  }

  /** Finds a prompt by its `server__name`, or by its original name if only one server has that name. */
  find(name: string): NamedPrompt {
    const prompts = this.list();

    const exactMatch = prompts.find((candidate) => candidate.name === name);
    if (exactMatch) return exactMatch;

    const [match, ...otherMatches] = prompts.filter(({ prompt }) => prompt.name === name);
    if (match && otherMatches.length === 0) return match;

    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `No prompt "${name}"`);
  }
}
