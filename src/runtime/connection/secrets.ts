import type { ResolveContext, Resolver } from "../../config/resolve.ts";
import type { Target } from "../../config/server.ts";
import { readLiteralValue } from "../../config/values.ts";
import { readKeyValue, type StoredKey } from "../../secrets/keys/store.ts";
import { findLiteralSecrets, MASK } from "../../secrets/mask.ts";
import { Redactor } from "../../secrets/redactor.ts";
import {
  isFilePath,
  isReadableByModel,
  isSecretVariable,
  type MaskReason,
} from "../../secrets/secret-names.ts";
import { Failure } from "../../shared/problem.ts";

/**
 * Resolves one server's values, and remembers them so that they can be kept out of everything shown
 * or saved.
 */
export class Secrets {
  /** For logs and errors. It masks every literal secret and every resolved value. */
  readonly forLogs = new Redactor();
  /** For descriptions and the cache. It masks only secrets, so the value of `${REGION}` stays. */
  readonly forDescriptions = new Redactor();
  readonly #commandOutputs = new Map<string, string>();
  /** The values that have been read from the keychain, by the id of their key. */
  readonly #keyValues = new Map<string, string>();
  readonly #scope: ResolveContext;

  constructor(target: Target, scope: ResolveContext) {
    this.#scope = scope;

    // These values only might be secrets. One that looks like a word may be needed in a
    // description.
    for (const secret of findLiteralSecrets(target, ["shape", "header", "unknown"])) {
      const looksRandom = /\d/.test(secret) && secret.length >= 8;
      if (looksRandom) this.add(secret);
      else this.forLogs.add(secret);
    }

    this.#addEmbeddedSecrets(target, ["named"]);
    if (target.kind === "stdio") this.#addEnvironmentSecrets();
  }

  /** A local server inherits our environment, and may print any of it. */
  #addEnvironmentSecrets(): void {
    for (const [name, value = ""] of Object.entries(this.#scope.places.env)) {
      if (isSecretVariable(name) && !isReadableByModel(name, value)) this.add(value, `\${${name}}`);
      else if (/:\/\/.*@/.test(value)) this.#addEmbeddedSecrets(value, ["named"]);
    }
  }

  add(secret: string, replacement?: string): void {
    this.forLogs.add(secret, replacement);
    this.forDescriptions.add(secret, replacement);
  }

  /**
   * Adds the secrets inside a value, such as the password in DATABASE_URL. A password that is a
   * plain word, like `postgres`, is masked only where it stands between `:` and `@`.
   */
  #addEmbeddedSecrets(value: string | Target, suspicions?: MaskReason[]): void {
    for (const written of findLiteralSecrets(value, suspicions)) {
      if (isFilePath(written)) continue;

      const isWord = /^[a-z]{1,11}$/.test(written);
      if (isWord && JSON.stringify(value).includes(`:${written}@`)) {
        this.add(`:${written}@`, `:${MASK}@`);
        continue;
      }

      // A config's `$$` reaches the server as `$`.
      const redactor = isWord && typeof value !== "string" ? this.forLogs : this;

      for (const secret of [written, readLiteralValue(written, true) ?? ""]) redactor.add(secret);
    }
  }

  fetched({ id }: StoredKey): string | undefined {
    return this.#keyValues.get(id);
  }

  async #fetchKeys(signal: AbortSignal): Promise<void> {
    const { keys, places } = this.#scope;
    if (keys instanceof Failure) return;

    for (const key of keys) {
      if (this.#keyValues.has(key.id)) continue;
      this.#keyValues.set(key.id, await readKeyValue(key, places, signal));
    }
  }

  /** Makes each `!command` run again when its value is next needed. False if none had run. */
  clearCommandOutputs(): boolean {
    const hadOutputs = this.#commandOutputs.size > 0;

    this.#commandOutputs.clear();

    return hadOutputs;
  }

  /**
   * Calls `read` twice. The first call only collects the `!command` values that it needs. Those
   * then run asynchronously, and the second call gets their output.
   */
  async resolve<T>(read: (resolver: Resolver) => T, signal: AbortSignal): Promise<T> {
    await this.#fetchKeys(signal);

    const needed = new Map<string, string>();
    const outputs = new Map(this.#commandOutputs);

    const resolver: Resolver = {
      readFetchedKey: (key) => this.fetched(key),
      readCommandOutput(command, field) {
        if (!outputs.has(command)) needed.set(command, field);
        return outputs.get(command) ?? "";
      },
      onVariableUsed: (name, value, isSecret) => {
        if (isSecret) this.add(value, `\${${name}}`);
        else this.forLogs.add(value, `\${${name}}`);
        this.#addEmbeddedSecrets(value);
      },
    };

    read(resolver);

    for (const [command, field] of needed) {
      const { runValueCommand } = await import("./shell.ts");
      const output = await runValueCommand(command, field, this.#scope, signal);

      this.add(output);
      this.#addEmbeddedSecrets(output);
      outputs.set(command, output);
      this.#commandOutputs.set(command, output);
    }

    return read(resolver);
  }
}
