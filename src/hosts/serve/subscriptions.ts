import type { ServerRequester } from "../../runtime/interfaces.ts";
import type { ResourceAddress } from "./resource-owners.ts";

/** A server that has subscriptions is pinged this often, so that it isn't stopped for being idle. */
const KEEP_AWAKE_MS = 4 * 60_000;

/** `uri` is the subscribed address, or one below it. */
export type NotifyUpdated = (uri: string, subscribedUri: string) => void;

interface Subscription extends ResourceAddress {
  /** `clientUri` is the URI that the subscriber uses, which may differ from the server's. */
  subscribers: Map<object, { clientUri: string; notify: NotifyUpdated }>;
}

const toKey = ({ server, uri }: ResourceAddress): string => JSON.stringify([server, uri]);

const isAtOrBelow = (uri: string, parent: string): boolean =>
  uri.startsWith(parent) && (parent.endsWith("/") || /^(?:$|[/?#])/.test(uri.slice(parent.length)));

/** Keeps one subscription to a resource on its server, for as long as any client wants it. */
export class Subscriptions {
  readonly #manager: ServerRequester;
  readonly #byAddress = new Map<string, Subscription>();

  constructor(manager: ServerRequester) {
    this.#manager = manager;

    // A server that has restarted no longer has its subscriptions.
    manager.store.subscribe(({ servers }, before) => {
      const hasJustConnected = (name: string): boolean =>
        servers.get(name)?.state.kind === "connected" &&
        before.servers.get(name)?.state.kind === "connecting";

      for (const subscription of this.#byAddress.values())
        if (hasJustConnected(subscription.server))
          this.#send("subscribe", subscription).catch(() => {});
    });

    setInterval(() => this.#pingServers(), KEEP_AWAKE_MS).unref();
  }

  async #pingServers(): Promise<void> {
    const servers = new Set([...this.#byAddress.values()].map(({ server }) => server));

    await Promise.allSettled(
      [...servers].map(async (server) => this.#manager.request(server, "ping", {})),
    );
  }

  async #send(
    action: "subscribe" | "unsubscribe",
    { server, uri }: ResourceAddress,
  ): Promise<void> {
    await this.#manager.request(server, `resources/${action}`, { uri });
  }

  async add(
    subscriber: object,
    clientUri: string,
    address: ResourceAddress,
    notify: NotifyUpdated,
  ): Promise<void> {
    const key = toKey(address);
    if (!this.#byAddress.has(key)) await this.#send("subscribe", address);

    const subscription = this.#byAddress.get(key) ?? { ...address, subscribers: new Map() };
    this.#byAddress.set(key, subscription);
    subscription.subscribers.set(subscriber, { clientUri, notify });
  }

  /** Without `clientUri`, it ends all of the subscriber's subscriptions. */
  remove(subscriber: object, clientUri?: string): void {
    for (const [key, subscription] of this.#byAddress) {
      const { subscribers, server } = subscription;

      if (clientUri === undefined || subscribers.get(subscriber)?.clientUri === clientUri)
        subscribers.delete(subscriber);
      if (subscribers.size > 0) continue;

      this.#byAddress.delete(key);
      if (this.#manager.store.getState().servers.get(server)?.state.kind === "connected")
        this.#send("unsubscribe", subscription).catch(() => {});
    }
  }

  notifySubscribers({ server, uri }: ResourceAddress): void {
    const updates = [...this.#byAddress.values()]
      .filter(
        (subscription) => subscription.server === server && isAtOrBelow(uri, subscription.uri),
      )
      .flatMap((subscription) =>
        [...subscription.subscribers.values()].map((subscriber) => ({
          ...subscriber,
          updatedUri: subscriber.clientUri + uri.slice(subscription.uri.length),
        })),
      );

    // Stateless clients share one `notify`, which reaches all of them. So it is called only once for each address.
    for (const [notify, group] of Map.groupBy(updates, (update) => update.notify))
      for (const [clientUri, updatedUri] of new Map(
        group.map((each) => [each.clientUri, each.updatedUri]),
      ))
        notify(updatedUri, clientUri);
  }
}
