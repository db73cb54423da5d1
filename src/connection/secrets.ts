import type { Resolver } from "../config/resolve.ts";
import type { Places } from "../files/places.ts";
import { literalSecrets, MASK } from "../model/mask.ts";
import { Redactor } from "../model/redactor.ts";
import type { Target } from "../model/server.ts";

/** Resolves one server's values, and remembers them so that they can be kept out of everything shown or saved. */
export class Secrets {
  /** Knows every literal secret and resolved value. For logs and errors. */
  readonly shown = new Redactor();
  /** Knows only resolved secrets. For descriptions, where a word like `${REGION}`'s value must stay. */
  readonly saved = new Redactor();
  readonly #outputs = new Map<string, string>();
  readonly #places: Places;

  constructor(target: Target, places: Places) {
    this.#places = places;
    for (const secret of literalSecrets(target)) this.shown.add(secret);
  }

  add(secret: string, standIn?: string): void {
    this.shown.add(secret, standIn);
    this.saved.add(secret, standIn);
  }

  /** Such as the password in DATABASE_URL. One that is a plain word, like `postgres`, is a secret only there. */
  #addSecretsIn(value: string): void {
    for (const secret of literalSecrets(value)) {
      if (/^[a-z]{1,11}$/.test(secret) && value.includes(`:${secret}@`))
        this.add(`:${secret}@`, `:${MASK}@`);
      else this.add(secret);
    }
  }

  /** Makes commands run again. False when there were none. */
  forgetCommands(): boolean {
    const any = this.#outputs.size > 0;
    this.#outputs.clear();
    return any;
  }

  /** `read` runs twice: once to learn which commands it needs, so that they can run without blocking. */
  async resolve<T>(read: (resolver: Resolver) => T, signal: AbortSignal): Promise<T> {
    const needed = new Map<string, string>();
    const outputs = new Map(this.#outputs);
    const resolver: Resolver = {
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
      const output = await runValueCommand(command, field, this.#places, signal);
      this.add(output);
      this.#addSecretsIn(output);
      outputs.set(command, output);
      this.#outputs.set(command, output);
    }
    return read(resolver);
  }
}
