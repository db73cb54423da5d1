import { createHash } from "node:crypto";
import { join } from "node:path";
import type {
  OAuthClientInformationMixed,
  OAuthDiscoveryState,
  OAuthTokens,
} from "@earendil-works/pi-mcp/oauth";
import { withLock } from "../../shared/files/lock.ts";
import type { Places } from "../../shared/files/places.ts";
import { readText, realPath } from "../../shared/files/read.ts";
import { updateCredentialFile } from "../../shared/files/transaction/credential-file.ts";
import { isObject, parseJson } from "../../shared/json.ts";
import { toNamespace } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";

/** One sign-in, in the format of Pi's mcp-auth.json. */
export interface SignIn {
  serverUrl: string;
  tokens?: OAuthTokens | undefined;
  tokensExpireAt?: number | undefined;
  /** Absent for a configured client and for Pi's client metadata document. */
  clientInformation?: OAuthClientInformationMixed | undefined;
  discovery?: OAuthDiscoveryState | undefined;
}

type SignIns = Record<string, SignIn | undefined>;

export const credentialsPath = ({ agentDir }: Places): string => join(agentDir, "mcp-auth.json");

export function withTokens(signIn: SignIn, tokens: OAuthTokens): SignIn {
  const lifetime = tokens.expires_in;

  return {
    ...signIn,
    tokens,
    tokensExpireAt: lifetime === undefined ? undefined : Date.now() + lifetime * 1000,
  };
}

/** One server's entry in mcp-auth.json. Pi shares that file, so we use Pi's keys and locks. */
export class Credentials {
  readonly serverUrl: string;
  readonly #key: string;
  readonly #places: Places;
  readonly #path: string;

  constructor(places: Places, server: string, url: string) {
    this.serverUrl = new URL(url).href;
    this.#key = `${toNamespace(server)}|${this.serverUrl}`;
    this.#places = places;
    this.#path = credentialsPath(places);
  }

  #parse(text: string | undefined): SignIns {
    const parsed = parseJson(text?.trim() || "{}");
    if (isObject(parsed)) return parsed as SignIns;

    throw new Failure(`${this.#path} is damaged`, "Repair or delete it, then sign in again.");
  }

  async #readAll(): Promise<SignIns> {
    const text = readText(this.#path);

    // Pi waits only briefly for this file's lock, so read without the lock when that works.
    try {
      if (text !== "") return this.#parse(text);
    } catch {
      // Pi may be in the middle of writing the file, as it may be when the file is empty.
    }

    return withLock(realPath(this.#path), async () => this.#parse(readText(this.#path)));
  }

  async read(): Promise<SignIn | undefined> {
    const signIns = await this.#readAll();

    // Older versions of Pi used the URL alone as the key. `update` moves such an entry to our key.
    const hasOnlyOldKey = !signIns[this.#key] && signIns[this.serverUrl];
    const signIn = hasOnlyOldKey ? await this.update((current) => current) : signIns[this.#key];

    return signIn?.serverUrl === this.serverUrl ? signIn : undefined;
  }

  async update(
    change: (current: SignIn | undefined) => SignIn | undefined,
  ): Promise<SignIn | undefined> {
    let next: SignIn | undefined;

    await updateCredentialFile(this.#places, this.#path, (text) => {
      const signIns = this.#parse(text);

      next = change(signIns[this.#key] ?? signIns[this.serverUrl]);
      if (!next && text === undefined) return undefined;

      const oldKeyRemoval = signIns[this.#key] ? {} : { [this.serverUrl]: undefined };

      return `${JSON.stringify({ ...signIns, ...oldKeyRemoval, [this.#key]: next }, null, 2)}\n`;
    });

    return next;
  }

  /** Refresh tokens are often single-use, so one process at a time may refresh. */
  withRefreshLock<T>(work: () => Promise<T>): Promise<T> {
    const hash = createHash("sha256").update(this.#key).digest("hex").slice(0, 16);
    return withLock(join(this.#places.agentDir, `mcp-auth-refresh-${hash}`), work, 20_000);
  }
}
