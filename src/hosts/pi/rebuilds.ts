// Once Pi has started, each `registerTool` call stores the tool and then rebuilds Pi's whole tool registry. Pi has no
// call that registers many tools, so a server with 1,000 tools would cost 1,000 rebuilds.
//
// A rebuild begins by reading the registered tools, and changes nothing until it has read them. So during a batch,
// reading our first tool throws an error, which interrupts the rebuild. One full rebuild follows the batch.
//
// This depends on how Pi works inside. test/hosts/pi/rebuilds.test.ts counts the rebuilds of the real Pi, and checks
// that every tool still arrives if Pi changes.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PiTool } from "./definitions.ts";

/** Not an `Error`, because a stack trace for each tool would take time. */
const INTERRUPTION = Symbol("rebuild interrupted by mcp-manager");

export class RebuildBatcher {
  readonly #pi: ExtensionAPI;
  #firstToolName: string | undefined;
  #shouldInterrupt = false;
  #interruptions = 0;
  /** The tools whose rebuild was interrupted. Pi doesn't offer them until `finish` is called. */
  #pending: PiTool[] = [];

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  /** Adds a tool to the batch. */
  register(definition: PiTool): void {
    this.#firstToolName ??= definition.name;

    if (definition.name === this.#firstToolName) {
      this.#interruptOnRead(definition);
      this.#pi.registerTool(definition);
    } else {
      this.#registerWithoutRebuild(definition);
    }
  }

  /** Ends the batch, and lets Pi rebuild once. */
  finish(): void {
    const earlier = this.#pending.slice(0, -1);
    const last = this.#pending.at(-1);
    this.#pending = [];
    if (!last) return;

    this.#pi.registerTool(last);

    if (this.#mayHaveDropped(earlier, last)) {
      for (const definition of earlier) this.#pi.registerTool(definition);
    }
  }

  /** A later Pi might catch our error, or wrap it in another. So the count tells whether we interrupted it. */
  #registerWithoutRebuild(definition: PiTool): void {
    const before = this.#interruptions;

    this.#shouldInterrupt = true;
    try {
      this.#pi.registerTool(definition);
    } catch (error) {
      if (this.#interruptions === before) throw error;
    } finally {
      this.#shouldInterrupt = false;
    }

    if (this.#interruptions > before) this.#pending.push(definition);
  }

  /**
   * A later Pi might read its tools before it stores a new one, and then our error would drop the new tool. The sign is
   * that only the tool registered without an interruption has arrived. If that one is missing too, a flag such as
   * `--exclude-tools` is the likely cause, and registering again would only be slow.
   */
  #mayHaveDropped(interrupted: PiTool[], uninterrupted: PiTool): boolean {
    let exposures: Map<string, PiTool["exposure"]>;
    try {
      exposures = new Map(this.#pi.getAllTools().map(({ name, exposure }) => [name, exposure]));
    } catch {
      // Pi can't list its tools while extensions load. Registering again is cheap at that time.
      return true;
    }

    const hasArrived = ({ name, exposure }: PiTool): boolean => exposures.get(name) === exposure;

    return hasArrived(uninterrupted) && !interrupted.some(hasArrived);
  }

  /** A rebuild reads `exposure` first. If Pi's flags exclude the tool, it reads only `name`. */
  #interruptOnRead(definition: PiTool): void {
    for (const field of ["exposure", "name"] as const) {
      let value = definition[field];

      Object.defineProperty(definition, field, {
        get: () => {
          if (!this.#shouldInterrupt) return value;

          this.#interruptions++;
          throw INTERRUPTION;
        },
        set(newValue) {
          value = newValue;
        },
      });
    }
  }
}
