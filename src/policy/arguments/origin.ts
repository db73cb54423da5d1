// The `origin` test: an address's scheme, host and port.
import type { Outcome } from "./types.ts";

/** An undefined part matches any. */
export interface OriginPattern {
  protocol: string | undefined;
  /** With a leading dot, it stands for the subdomains. */
  hostname: string | undefined;
  /** "" is the scheme's usual port. */
  port: string | undefined;
}

const PATTERN = /^(\*|[a-z][a-z\d+.-]*):\/\/(\*$|\*(?=[:/])|\*\.|)([^/?#@*\s\\]*?)(:\*)?\/?$/i;

/** `example.com.` is the same host as `example.com`. */
const readHostname = ({ hostname }: URL): string => hostname.replace(/\.$/, "").toLowerCase();

/** Takes `https://example.com`, with `*` for the scheme, the host, its subdomains or the port. */
export function parseOriginPattern(text: string): OriginPattern | undefined {
  const [, scheme, wildcard, host, anyPort] = PATTERN.exec(text) ?? [];
  if (!scheme) return undefined;

  const standInScheme = scheme === "*" ? "http" : scheme;
  const url = URL.parse(`${standInScheme}://${wildcard === "*" ? "any" : ""}${host}`);
  if (!url?.hostname || (anyPort && url.port)) return undefined;

  // `URL` leaves out a scheme's usual port, which for any scheme is not known yet.
  const writtenPort = scheme === "*" ? /:(\d+)$/.exec(host ?? "")?.[1] : undefined;

  return {
    protocol: scheme === "*" ? undefined : url.protocol,
    hostname: wildcard === "*" ? undefined : `${wildcard ? "." : ""}${readHostname(url)}`,
    port: anyPort ? undefined : (writtenPort ?? url.port),
  };
}

/**
 * Undefined for an address whose host we can't be sure of.
 * Parsers disagree about `http://localhost\@evil.example`, and `view-source:https://evil.example` has no host of its own.
 */
export function parseAddress(text: string): URL | undefined {
  const [start = ""] = /^[a-z][a-z\d+.-]*:\/\/[^/?#]+/i.exec(text) ?? [];
  const url = start && !/[\\\s\p{Cc}]|@.*@/u.test(start) ? URL.parse(start) : null;

  return url?.hostname ? url : undefined;
}

const USUAL_PORTS: Record<string, string> = {
  "http:": "80",
  "https:": "443",
  "ws:": "80",
  "wss:": "443",
};

function matchesOrigin({ protocol, hostname, port }: OriginPattern, url: URL): boolean {
  const host = readHostname(url);
  const hasHost = hostname?.startsWith(".") ? host.endsWith(hostname) : host === (hostname ?? host);
  const hasPort =
    port === undefined || port === url.port || (!url.port && port === USUAL_PORTS[url.protocol]);

  return hasHost && hasPort && url.protocol === (protocol ?? url.protocol);
}

export function testOrigin(patterns: OriginPattern[], url: URL | undefined): Outcome {
  return url ? patterns.some((pattern) => matchesOrigin(pattern, url)) : "address";
}
