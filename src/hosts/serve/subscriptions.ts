import type { Requests } from "../../runtime/interfaces.ts";
import type { Address } from "./resources.ts";

/** More often than a server is stopped for being idle. */
const KEEP_AWAKE_MS = 4 * 60_000;

interface Subscription extends Address {
  /** The address under which each subscriber knows it, and how to tell them. */
  subscribers: Map<object, { as: string; tell(uri: string): void }>;
}

/** A server has one subscription to a resource for as long as any client wants it. */
export class Subscriptions {
  readonly #manager: Requests;
  readonly #all = new Map<string, Subscription>();

  constructor(manager: Requests) {
    this.#manager = manager;
    manager.store.subscribe(({ servers }, before) => {
      const isBack = (name: string): boolean =>
        servers.get(name)?.state.kind === "connected" &&
        before.servers.get(name)?.state.kind === "connecting";
      for (const each of this.#all.values())
        if (isBack(each.server)) this.#send("subscribe", each).catch(() => {});
    });
    const ping = (): void => {
      for (const server of new Set([...this.#all.values()].map((each) => each.server)))
        (async () => manager.request(server, "ping", {}))().catch(() => {});
    };
    setInterval(ping, KEEP_AWAKE_MS).unref();
  }

  async #send(verb: string, { server, uri }: Address): Promise<void> {
    await this.#manager.request(server, `resources/${verb}`, { uri });
  }

  async add(
    subscriber: object,
    as: string,
    address: Address,
    tell: (uri: string) => void,
  ): Promise<void> {
    const key = JSON.stringify([address.server, address.uri]);
    if (!this.#all.has(key)) await this.#send("subscribe", address);
    const subscription = this.#all.get(key) ?? { ...address, subscribers: new Map() };
    this.#all.set(key, subscription);
    subscription.subscribers.set(subscriber, { as, tell });
  }

  /** With no address, all of that subscriber's end. */
  remove(subscriber: object, as?: string): void {
    for (const [key, subscription] of this.#all) {
      const { subscribers, server } = subscription;
      if (as === undefined || subscribers.get(subscriber)?.as === as)
        subscribers.delete(subscriber);
      if (subscribers.size > 0) continue;
      this.#all.delete(key);
      if (this.#manager.store.getState().servers.get(server)?.state.kind === "connected")
        this.#send("unsubscribe", subscription).catch(() => {});
    }
  }

  updated({ server, uri }: Address): void {
    const subscribers = this.#all.get(JSON.stringify([server, uri]))?.subscribers.values() ?? [];
    // Stateless clients share one way to be told, which finds each of them by the address.
    const told = new Map<unknown, Set<string>>();
    for (const { as, tell } of subscribers) {
      if (!told.get(tell)?.has(as)) tell(as);
      told.set(tell, (told.get(tell) ?? new Set<string>()).add(as));
    }
  }
}
