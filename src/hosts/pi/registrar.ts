import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PiTool } from "./definitions.ts";
import { RebuildBatcher } from "./rebuilds.ts";

/** How long we may block Pi's event loop before we let other work run. */
const SLICE_MS = 30;

/** Whether the tool's definition is sent to the model with each request. */
const isDeclared = ({ exposure }: PiTool): boolean =>
  exposure === "direct" || exposure === "model-only";

/**
 * Registers tools with Pi. Pi rebuilds its whole registry for each one, which is slow, so we send
 * only the tools that have changed, and let them share a rebuild.
 */
export class Registrar {
  /** False while extensions load, when registering is cheap and the rest of the API is unavailable. */
  isLive = false;
  readonly #pi: ExtensionAPI;
  readonly #rebuilds: RebuildBatcher;
  readonly #known = new Map<string, { definition: PiTool; signature: string }>();
  #queue = new Map<string, PiTool>();
  /** Definitions that Pi holds already, and that we have changed in place. */
  readonly #edited = new Set<PiTool>();
  readonly #toDeactivate = new Set<string>();
  #draining: Promise<void> | undefined;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    this.#rebuilds = new RebuildBatcher(pi);
  }

  /** `createDefinition` is called only if `signature` differs from the last one under this name. */
  put(name: string, signature: string, createDefinition: () => PiTool): void {
    const known = this.#known.get(name);
    if (known?.signature === signature) return;

    const definition = createDefinition();
    const wasDeclared = known !== undefined && isDeclared(known.definition);
    if (wasDeclared && !isDeclared(definition)) this.#toDeactivate.add(name);

    // Pi activates a tool that becomes direct only when it is registered anew.
    const becomesDeclared = isDeclared(definition) && !wasDeclared;

    if (known && this.isLive && !this.#queue.has(name) && !becomesDeclared) {
      known.signature = signature;
      Object.assign(known.definition, definition);
      this.#edited.add(known.definition);
      return;
    }

    this.#known.set(name, { definition, signature });
    this.#queue.set(name, definition);
    if (isDeclared(definition)) this.#toDeactivate.delete(name);
  }

  /** Pi can't forget a tool, so a withdrawn one is hidden. */
  withdraw(name: string): void {
    const definition = this.#known.get(name)?.definition;
    if (definition) this.put(name, "withdrawn", () => ({ ...definition, exposure: "hidden" }));
  }

  listDeclaredNames(): string[] {
    return [...this.#known.values()]
      .filter(({ definition }) => isDeclared(definition))
      .map(({ definition }) => definition.name);
  }

  /** Restrictions apply at once. A long list of new tools goes in slices, so that Pi stays responsive. */
  flush(): void {
    this.#applyEdits();
    this.#deactivateTools();
    this.#registerSlice();

    if (this.#queue.size > 0) this.#draining ??= this.#drain();
  }

  #applyEdits(): void {
    const [first] = this.#edited;
    if (!first) return;

    // Registering any one tool makes Pi read all the definitions that it holds again.
    this.#pi.registerTool(first);

    // If Pi kept a copy of a definition, it has missed our edit, so that one is registered again.
    const piTools = new Map(this.#pi.getAllTools().map((tool) => [tool.name, tool]));

    for (const definition of this.#edited) {
      const { exposure, description } = piTools.get(definition.name) ?? definition;

      if (exposure !== definition.exposure || description !== definition.description)
        this.#rebuilds.register(definition);
    }

    this.#rebuilds.finish();
    this.#edited.clear();
  }

  #deactivateTools(): void {
    if (this.isLive && this.#toDeactivate.size > 0) {
      const stillActive = this.#pi.getActiveTools().filter((name) => !this.#toDeactivate.has(name));

      this.#pi.setActiveTools(stillActive);
    }

    this.#toDeactivate.clear();
  }

  #registerSlice(): void {
    const deadline = this.isLive ? performance.now() + SLICE_MS : Infinity;

    for (const [name, definition] of this.#queue) {
      if (performance.now() > deadline) break;

      this.#queue.delete(name);
      this.#rebuilds.register(definition);
    }
    this.#rebuilds.finish();
  }

  async #drain(): Promise<void> {
    try {
      while (this.#queue.size > 0) {
        await new Promise(setImmediate);
        if (!this.isLive) break;

        this.#registerSlice();
      }
    } catch {
      // Pi has retired this copy of the extension.
    }
    this.#draining = undefined;
  }

  get isBusy(): boolean {
    return this.#draining !== undefined;
  }

  /** Moves these tools to the front of the queue. Resolves once Pi has them, or when `signal` aborts. */
  async waitUntilRegistered(names: string[], signal?: AbortSignal): Promise<void> {
    const isWaiting = (name: string): boolean => this.#queue.has(name);
    const urgent = names
      .filter(isWaiting)
      .map((name) => [name, this.#queue.get(name)] as [string, PiTool]);
    if (urgent.length > 0) this.#queue = new Map([...urgent, ...this.#queue]);

    while (this.#draining && !signal?.aborted && names.some(isWaiting))
      await new Promise(setImmediate);
  }
}
