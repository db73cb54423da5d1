import { isWebUrl } from "../shared/url.ts";
import type { Host } from "./host.ts";

/**
 * Opens only http(s) addresses. Callers also show the address, so having no browser is not an
 * error.
 */
export async function openInBrowser(host: Host, url: string): Promise<void> {
  if (!isWebUrl(url)) return;

  const { href } = new URL(url);
  if (host.openUrl) return host.openUrl(href);

  const { BROWSER } = host.places.env;

  try {
    const { default: open } = await import("open");
    const browser = await open(href, BROWSER ? { app: { name: BROWSER } } : {});

    browser.on("error", () => {});
  } catch {}
}
