import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readTextLeniently } from "../../shared/files/read.ts";
import { objectOr, parseJson, stringOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";

interface ProxySetting {
  /** Where it is set, for an error message. */
  origin: string;
  address: string;
}

function readProxyVariable(scheme: "http" | "https", { env }: Places): ProxySetting | undefined {
  const variable = [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`].find((name) => env[name]);

  return variable ? { origin: variable, address: env[variable] ?? "" } : undefined;
}

/** Like Pi, this skips a BOM, and ignores settings that it can't parse. */
function readPiProxy({ agentDir }: Places): ProxySetting | undefined {
  const text = readTextLeniently(join(agentDir, "settings.json"))?.trim() ?? "";
  const setting = stringOr(objectOr(parseJson(text)).httpProxy);

  return setting?.trim()
    ? { origin: '"httpProxy" in Pi\'s settings', address: setting }
    : undefined;
}

/** Reads the address as curl does. It may hold a password, so the error says only where it is set. */
function parseProxyAddress({ origin, address }: ProxySetting): string {
  const full = address.includes("://") ? address.trim() : `http://${address.trim()}`;
  const url = URL.parse(full.replace(/^socks5h:/i, "socks5:"));
  if (url && ["http:", "https:", "socks5:"].includes(url.protocol)) return url.href;

  throw new Failure(
    `${origin} is not an http, https or socks5 address`,
    "Correct it, or remove it.",
  );
}

async function chooseFetch(places: Places, direct: typeof fetch): Promise<typeof fetch> {
  const setting = readPiProxy(places);
  const [httpProxy, httpsProxy] = (["http", "https"] as const).map((scheme) => {
    const proxy = readProxyVariable(scheme, places) ?? setting;
    return proxy && parseProxyAddress(proxy);
  });
  if (!httpProxy && !httpsProxy) return direct;

  const { default: undici } = await import("undici");
  // Its warning that SOCKS is experimental would be printed over the screen.
  process.removeAllListeners("warning");
  undici.setGlobalDispatcher(new undici.EnvHttpProxyAgent({ httpProxy, httpsProxy }));
  undici.install();

  return fetch;
}

/**
 * Makes `fetch` use the user's proxy, which Node's own doesn't. Inside Pi, Pi does this.
 * The setting is read at the first request, so that a bad one doesn't stop commands that work offline.
 */
export function installProxyFetch(places: Places): void {
  const direct = fetch;
  let chosen: Promise<typeof fetch> | undefined;

  globalThis.fetch = async (...request) => {
    chosen ??= chooseFetch(places, direct);
    return (await chosen)(...request);
  };
}
