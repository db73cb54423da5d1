// Once Pi has started, each `registerTool` stores the tool and then rebuilds Pi's whole registry, and there is no call
// for many. But a rebuild begins by reading the tools, and changes nothing until it has. So while a batch goes in, our
// first tool refuses to be read, which ends each rebuild at once.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PiTool } from "./definitions.ts";

const PUT_OFF = Symbol("rebuild put off");

export class Rebuilds {
  /** Pi has stored tools that it doesn't offer yet. */
  #owed: PiTool | undefined;
  readonly #pi: ExtensionAPI;
  #firstName: string | undefined;
  #isRefusing = false;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  /** A Pi that reads its tools in another way just rebuilds each time. */
  register(definition: PiTool): void {
    this.#firstName ??= definition.name;
    const isFirst = definition.name === this.#firstName;
    if (isFirst) this.#guard(definition);
    this.#isRefusing = !isFirst;
    try {
      this.#pi.registerTool(definition);
      this.#owed = undefined;
    } catch (error) {
      if (error !== PUT_OFF) throw error;
      this.#owed = definition;
    } finally {
      this.#isRefusing = false;
    }
  }

  /** Lets Pi rebuild once, for all that was registered. */
  finish(): void {
    const definition = this.#owed;
    this.#owed = undefined;
    if (definition) this.#pi.registerTool(definition);
  }

  /** Pi reads `exposure` first, and only `name` of a tool that its flags exclude. */
  #guard(definition: PiTool): void {
    for (const field of ["exposure", "name"] as const) {
      let value = definition[field];
      Object.defineProperty(definition, field, {
        get: () => {
          if (this.#isRefusing) throw PUT_OFF;
          return value;
        },
        set(next) {
          value = next;
        },
      });
    }
  }
}
