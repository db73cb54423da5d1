import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { glimpse } from "../../shared/files/read.ts";
import { objectOr, parseJson, stringOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";

type Named = [origin: string, address: string];

function variableFor(scheme: "http" | "https", { env }: Places): Named | undefined {
  const variable = [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`].find((name) => env[name]);
  return variable ? [variable, env[variable] ?? ""] : undefined;
}

/** Pi reads past a BOM, and ignores settings that it can't parse. */
function piSetting({ agentDir }: Places): Named | undefined {
  const text = glimpse(join(agentDir, "settings.json"))?.trim() ?? "";
  const setting = stringOr(objectOr(parseJson(text)).httpProxy);
  return setting?.trim() ? ['"httpProxy" in Pi\'s settings', setting] : undefined;
}

/** Reads it as curl does. The address may hold a password, so an error names only where it is. */
function addressOf([origin, text]: Named): string {
  const full = text.includes("://") ? text.trim() : `http://${text.trim()}`;
  const url = URL.parse(full.replace(/^socks5h:/i, "socks5:"));
  if (url && ["http:", "https:", "socks5:"].includes(url.protocol)) return url.href;
  throw new Failure(
    `${origin} is not an http, https or socks5 address`,
    "Correct it, or remove it.",
  );
}

async function proxiedFetch(places: Places, direct: typeof fetch): Promise<typeof fetch> {
  const setting = piSetting(places);
  const [httpProxy, httpsProxy] = (["http", "https"] as const).map((scheme) => {
    const proxy = variableFor(scheme, places) ?? setting;
    return proxy && addressOf(proxy);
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
 * Node's fetch ignores proxies; inside Pi, Pi sees to them. They are read at the first request, so that a bad one stops
 * nothing that works offline.
 */
export function honourProxy(places: Places): void {
  const direct = fetch;
  let chosen: Promise<typeof fetch> | undefined;
  globalThis.fetch = async (...request) => {
    chosen ??= proxiedFetch(places, direct);
    return (await chosen)(...request);
  };
}
