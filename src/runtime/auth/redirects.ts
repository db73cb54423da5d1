import { isWebUrl } from "../../shared/url.ts";

export interface Hop {
  address: URL;
  init: RequestInit;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const KEEPS_METHOD = [307, 308];

/** The request that a redirect asks for, if it is safe to make. */
export function nextHop({ address, init }: Hop, response: Response): Hop | undefined {
  const location = response.headers.get("location");
  if (!location || !REDIRECTS.includes(response.status)) return undefined;

  const target = URL.parse(location, address.href);
  if (!target || !isWebUrl(target.href)) return undefined;

  // Never go from https to http: whoever alters the metadata decides where codes and secrets are
  // sent.
  if (address.protocol === "https:" && target.protocol !== "https:") return undefined;

  // A form body means a token request. It holds a code, token or secret, so it stays on its origin.
  if (init.body instanceof URLSearchParams && target.origin !== address.origin) return undefined;
  if (init.method !== "POST" || KEEPS_METHOD.includes(response.status))
    return { address: target, init };

  return { address: target, init: { headers: { accept: "application/json" } } };
}
