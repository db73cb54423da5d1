// Learns which folders the client has open, from its roots. An editor often starts `serve` in the home folder.
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isExistingFolder } from "../../shared/files/links.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";

/** A client that offers roots and then doesn't answer must still be served. A late answer applies when it comes. */
const PATIENCE_MS = 5000;

type AskForRoots = () => Promise<JsonObject>;

function toFolder(root: unknown): string[] {
  try {
    const folder = fileURLToPath(String(objectOr(root).uri));

    return isExistingFolder(folder) ? [folder] : [];
  } catch {
    return [];
  }
}

export class ClientFolders {
  readonly #onFolders: (folders: string[]) => Promise<void>;
  #known: Promise<unknown> | undefined;

  constructor(onFolders: (folders: string[]) => Promise<void>) {
    this.#onFolders = onFolders;
  }

  /** Asks the client, and resolves once its answer applies. */
  refresh(ask: AskForRoots): Promise<unknown> {
    const answered = ask().then(
      ({ roots }) => arrayOr(roots).flatMap(toFolder),
      () => [],
    );
    const applied = answered.then(this.#onFolders);
    const gaveUp = sleep(PATIENCE_MS, false, { ref: false });

    this.#known = Promise.race([answered, gaveUp]).then((folders) =>
      folders ? applied : undefined,
    );

    return this.#known;
  }

  waitUntilKnown(ask: AskForRoots): Promise<unknown> {
    return this.#known ?? this.refresh(ask);
  }

  /** A stateless client may never come back with its answer. So each of its requests asks, until one has been answered. */
  async waitForAnswer(ask: AskForRoots): Promise<unknown> {
    if (this.#known) return this.#known;

    const answer = await ask();

    return this.waitUntilKnown(async () => answer);
  }
}
