import { isWebUrl } from "../../shared/url.ts";

export interface Hop {
  address: URL;
  init: RequestInit;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const KEEPS_METHOD = [307, 308];

/** The request that a redirect asks for, if it is safe to make. */
export function nextHop({ address, init }: Hop, response: Response): Hop | undefined {
  const location = REDIRECTS.includes(response.status) && response.headers.get("location");
  const target = location ? URL.parse(location, address.href) : null;
  if (!target || !isWebUrl(target.href)) return undefined;
  // Whoever could change metadata on its way would choose where codes and secrets go.
  if (address.protocol === "https:" && target.protocol !== "https:") return undefined;
  // Only a token request is a form, and it holds a code, a token or a secret.
  if (init.body instanceof URLSearchParams && target.origin !== address.origin) return undefined;
  if (init.method !== "POST" || KEEPS_METHOD.includes(response.status))
    return { address: target, init };
  return { address: target, init: { headers: { accept: "application/json" } } };
}
