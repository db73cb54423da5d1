export function isWebUrl(url: string): boolean {
  return /^https?:$/.test(URL.parse(url)?.protocol ?? "");
}

export function isLoopback(url: URL): boolean {
  return ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);
}

/** Whether a credential may be sent there: over TLS, or to this machine. */
export function isSecureUrl(text: string): boolean {
  const url = URL.parse(text);
  if (!url) return false;

  return url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url));
}

/** Pi's client metadata documents list only `/callback` on localhost and 127.0.0.1, at any port. */
export function isCallbackInClientDocument(callbackUrl: string | undefined): boolean {
  const url = URL.parse(callbackUrl ?? "http://127.0.0.1/callback");

  return url?.hostname !== "[::1]" && url?.pathname === "/callback";
}
