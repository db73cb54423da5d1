import { arrayOr, type JsonObject } from "../../shared/json.ts";

/**
 * Matches one origin, which may have a wildcard subdomain. Any other text could add a directive or
 * a keyword to the policy.
 */
const ORIGIN = /^(?:https?|wss?):\/\/(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::\d{1,5})?\/?$/i;

/**
 * An app's Content-Security-Policy. It may load only from the origins that its resource declares.
 */
export function buildAppPolicy(declared: JsonObject, hostOrigin: string): string {
  const allowed = (key: string): string[] =>
    arrayOr(declared[key])
      .map(String)
      .filter((origin) => ORIGIN.test(origin));

  const resources = allowed("resourceDomains");

  const directives: Record<string, string[]> = {
    "default-src": [],
    "script-src": ["'unsafe-inline'", ...resources],
    "style-src": ["'unsafe-inline'", ...resources],
    "img-src": ["data:", "blob:", ...resources],
    "font-src": ["data:", ...resources],
    "media-src": ["data:", "blob:", ...resources],
    "connect-src": allowed("connectDomains"),
    "frame-src": allowed("frameDomains"),
    "base-uri": allowed("baseUriDomains"),
    "form-action": [],
    "frame-ancestors": [hostOrigin],
  };

  return Object.entries(directives)
    .map(([name, sources]) => `${name} ${sources.join(" ") || "'none'"}`)
    .join("; ");
}

/** The page around the app runs only our script, and frames only that app. */
export function buildHostPolicy(appOrigin: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'unsafe-inline'",
    "connect-src 'self'",
    `frame-src ${appOrigin}`,
    "frame-ancestors 'none'",
  ].join("; ");
}
