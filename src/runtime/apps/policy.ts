import { arrayOr, type JsonObject } from "../../shared/json.ts";

/** One origin, perhaps with a wildcard subdomain. Anything else could smuggle in a directive or a keyword. */
const ORIGIN = /^(?:https?|wss?):\/\/(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::\d{1,5})?\/?$/i;

/** The Content-Security-Policy of an app: nothing from the network but what its resource declares. */
export function appPolicy(declared: JsonObject, hostOrigin: string): string {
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
export function hostPolicy(appOrigin: string): string {
  return `default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; connect-src 'self'; frame-src ${appOrigin}; frame-ancestors 'none'`;
}
