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
import { namespaceOf } from "../../shared/naming.ts";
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

/** One server's entry in the file that we share with Pi, under Pi's keys and locks. */
export class Credentials {
  readonly serverUrl: string;
  readonly #key: string;
  readonly #places: Places;
  readonly #path: string;

  constructor(places: Places, server: string, url: string) {
    this.serverUrl = new URL(url).href;
    this.#key = `${namespaceOf(server)}|${this.serverUrl}`;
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
    // Pi gives up on this lock quickly, so it is taken only when the file looks caught in the middle of Pi's rewrite.
    try {
      if (text !== "") return this.#parse(text);
    } catch {}
    return withLock(realPath(this.#path), async () => this.#parse(readText(this.#path)));
  }

  async read(): Promise<SignIn | undefined> {
    const all = await this.#readAll();
    // Older versions of Pi keyed by URL alone. The first server to ask takes such an entry over.
    const signIn =
      !all[this.#key] && all[this.serverUrl] ? await this.update((old) => old) : all[this.#key];
    return signIn?.serverUrl === this.serverUrl ? signIn : undefined;
  }

  async update(
    change: (current: SignIn | undefined) => SignIn | undefined,
  ): Promise<SignIn | undefined> {
    let next: SignIn | undefined;
    await updateCredentialFile(this.#places, this.#path, (text) => {
      const all = this.#parse(text);
      next = change(all[this.#key] ?? all[this.serverUrl]);
      if (!next && text === undefined) return undefined;
      const old = all[this.#key] ? {} : { [this.serverUrl]: undefined };
      return `${JSON.stringify({ ...all, ...old, [this.#key]: next }, null, 2)}\n`;
    });
    return next;
  }

  /** Refresh tokens are often single-use, so one process at a time may refresh. */
  whileRefreshing<T>(work: () => Promise<T>): Promise<T> {
    const hash = createHash("sha256").update(this.#key).digest("hex").slice(0, 16);
    return withLock(join(this.#places.agentDir, `mcp-auth-refresh-${hash}`), work, 20_000);
  }
}
