import type { Resolver, Scope } from "../../config/resolve.ts";
import type { Target } from "../../config/server.ts";
import { literalOf } from "../../config/values.ts";
import { type StoredKey, valueOfKey } from "../../secrets/keys/store.ts";
import { literalSecrets, MASK } from "../../secrets/mask.ts";
import { Redactor } from "../../secrets/redactor.ts";
import {
  isFilePath,
  isPlainSetting,
  isSecretVariable,
  type Suspicion,
} from "../../secrets/secret-names.ts";
import { Failure } from "../../shared/problem.ts";

/** Resolves one server's values, and remembers them so that they can be kept out of everything shown or saved. */
export class Secrets {
  /** Knows every literal secret and resolved value. For logs and errors. */
  readonly shown = new Redactor();
  /** Knows only resolved secrets. For descriptions, where a word like `${REGION}`'s value must stay. */
  readonly saved = new Redactor();
  readonly #outputs = new Map<string, string>();
  /** The values that have been read from the keychain, by the id of their key. */
  readonly #fetched = new Map<string, string>();
  readonly #scope: Scope;

  constructor(target: Target, scope: Scope) {
    this.#scope = scope;
    // A doubtful value that is a plain word may be one that a description needs.
    for (const secret of literalSecrets(target, ["shape", "header", "unknown"]))
      (/\d/.test(secret) && secret.length >= 8 ? this : this.shown).add(secret);
    this.#addSecretsIn(target, ["named"]);
    // A local server inherits the environment, and may print any of it.
    for (const [name, value = ""] of target.kind === "stdio"
      ? Object.entries(scope.places.env)
      : []) {
      if (isSecretVariable(name) && !isPlainSetting(name, value)) this.add(value, `\${${name}}`);
      else if (/:\/\/.*@/.test(value)) this.#addSecretsIn(value, ["named"]);
    }
  }

  add(secret: string, standIn?: string): void {
    this.shown.add(secret, standIn);
    this.saved.add(secret, standIn);
  }

  /** Such as the password in DATABASE_URL. One that is a plain word, like `postgres`, is a secret only there. */
  #addSecretsIn(value: string | Target, among?: Suspicion[]): void {
    for (const written of literalSecrets(value, among)) {
      if (isFilePath(written)) continue;
      const isWord = /^[a-z]{1,11}$/.test(written);
      if (isWord && JSON.stringify(value).includes(`:${written}@`)) {
        this.add(`:${written}@`, `:${MASK}@`);
        continue;
      }
      // A config's `$$` reaches the server as `$`.
      const into = isWord && typeof value !== "string" ? this.shown : this;
      for (const secret of [written, literalOf(written, true) ?? ""]) into.add(secret);
    }
  }

  fetched({ id }: StoredKey): string | undefined {
    return this.#fetched.get(id);
  }

  /** Makes commands run again. False when there were none. */
  forgetCommands(): boolean {
    const any = this.#outputs.size > 0;
    this.#outputs.clear();
    return any;
  }

  /** `read` runs twice: once to learn which commands it needs, so that they can run without blocking. */
  async resolve<T>(read: (resolver: Resolver) => T, signal: AbortSignal): Promise<T> {
    const { keys, places } = this.#scope;
    for (const key of keys instanceof Failure ? [] : keys)
      if (!this.#fetched.has(key.id))
        this.#fetched.set(key.id, await valueOfKey(key, places, signal));
    const needed = new Map<string, string>();
    const outputs = new Map(this.#outputs);
    const resolver: Resolver = {
      fetched: (key) => this.fetched(key),
      run(command, field) {
        if (!outputs.has(command)) needed.set(command, field);
        return outputs.get(command) ?? "";
      },
      used: (name, value, isSecret) => {
        (isSecret ? this : this.shown).add(value, `\${${name}}`);
        this.#addSecretsIn(value);
      },
    };
    read(resolver);
    for (const [command, field] of needed) {
      const { runValueCommand } = await import("./shell.ts");
      const output = await runValueCommand(command, field, this.#scope, signal);
      this.add(output);
      this.#addSecretsIn(output);
      outputs.set(command, output);
      this.#outputs.set(command, output);
    }
    return read(resolver);
  }
}
