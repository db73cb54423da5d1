import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { PiTool } from "./definitions.ts";
import { RebuildBatcher } from "./rebuilds.ts";

/** How long registering may hold Pi's event loop at a stretch. */
const SLICE_MS = 30;

const isDeclared = ({ exposure }: PiTool): boolean =>
  exposure === "direct" || exposure === "model-only";

/**
 * Tells Pi about tools as cheaply as it allows. Only differences are sent, and they share a rebuild of its
 * registry.
 */
export class Registrar {
  /** False while extensions load, when registering is cheap and the rest of the API is unavailable. */
  isLive = false;
  readonly #pi: ExtensionAPI;
  readonly #rebuilds: RebuildBatcher;
  readonly #known = new Map<string, { definition: PiTool; signature: string }>();
  #queue = new Map<string, PiTool>();
  readonly #edited = new Set<PiTool>();
  readonly #undeclared = new Set<string>();
  #draining: Promise<void> | undefined;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    this.#rebuilds = new RebuildBatcher(pi);
  }

  /** `make` is called only if `signature` differs from the last one under this name. */
  put(name: string, signature: string, make: () => PiTool): void {
    const known = this.#known.get(name);
    if (known?.signature === signature) return;
    const definition = make();
    if (known && isDeclared(known.definition) && !isDeclared(definition))
      this.#undeclared.add(name);
    // Pi activates a tool that becomes direct only when it is registered anew.
    if (
      !known ||
      !this.isLive ||
      this.#queue.has(name) ||
      (isDeclared(definition) && !isDeclared(known.definition))
    ) {
      this.#known.set(name, { definition, signature });
      this.#queue.set(name, definition);
      if (isDeclared(definition)) this.#undeclared.delete(name);
    } else {
      known.signature = signature;
      this.#edited.add(Object.assign(known.definition, definition));
    }
  }

  /** Pi can't forget a tool, so a withdrawn one is hidden. */
  withdraw(name: string): void {
    const definition = this.#known.get(name)?.definition;
    if (definition) this.put(name, "withdrawn", () => ({ ...definition, exposure: "hidden" }));
  }

  declared(): string[] {
    return [...this.#known.values()]
      .filter(({ definition }) => isDeclared(definition))
      .map(({ definition }) => definition.name);
  }

  /** Restrictions apply at once. A long list of new tools goes in slices, so that Pi stays responsive. */
  flush(): void {
    const pi = this.#pi;
    const [first] = this.#edited;
    if (first) {
      // Pi reads the definitions that it holds again. Any that it turns out to have copied are registered one by one.
      pi.registerTool(first);
      const held = new Map(pi.getAllTools().map((tool) => [tool.name, tool]));
      for (const definition of this.#edited) {
        const { exposure, description } = held.get(definition.name) ?? definition;
        if (exposure !== definition.exposure || description !== definition.description)
          this.#rebuilds.register(definition);
      }
      this.#rebuilds.finish();
      this.#edited.clear();
    }
    if (this.isLive && this.#undeclared.size > 0)
      pi.setActiveTools(pi.getActiveTools().filter((name) => !this.#undeclared.has(name)));
    this.#undeclared.clear();
    this.#registerSlice();
    if (this.#queue.size > 0) this.#draining ??= this.#drain();
  }

  #registerSlice(): void {
    const until = this.isLive ? performance.now() + SLICE_MS : Infinity;
    for (const [name, definition] of this.#queue) {
      if (performance.now() > until) break;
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

  /** Resolves once Pi has these tools, which go first, or when `signal` aborts. */
  async settled(names: string[], signal?: AbortSignal): Promise<void> {
    const isWaiting = (name: string): boolean => this.#queue.has(name);
    const first = names
      .filter(isWaiting)
      .map((name) => [name, this.#queue.get(name)] as [string, PiTool]);
    if (first.length > 0) this.#queue = new Map([...first, ...this.#queue]);
    while (this.#draining && !signal?.aborted && names.some(isWaiting))
      await new Promise(setImmediate);
  }
}
