import { type Ask, consent } from "../../shared/dialog.ts";
import { fieldsOf, valuesToJson } from "../../shared/form.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { spelledOut, toned } from "../../shared/text.ts";
import { isWebUrl } from "../../shared/url.ts";
import { openInBrowser } from "../browser.ts";
import type { Host } from "../host.ts";

/** Puts a server's question to the user. Refusing is `decline`; backing out is `cancel`. */
export async function elicit(
  host: Host,
  ask: Ask,
  server: string,
  params: JsonObject,
  signal?: AbortSignal,
): Promise<JsonObject> {
  const message = String(params.message ?? "");
  if (params.mode !== "url") {
    const fields = fieldsOf(objectOr(params.requestedSchema));
    const title = `The MCP server "${server}" asks`;
    const answer = await ask(
      {
        kind: "form",
        title,
        body: [message],
        fields,
        enter: "send",
        keys: { "ctrl+d": "decline" },
      },
      signal,
    );
    if (answer?.key === "enter")
      return { action: "accept", content: valuesToJson(fields, answer.values) };
    return { action: answer ? "decline" : "cancel" };
  }
  if (!isWebUrl(String(params.url))) return { action: "decline" };
  // Parsing spells a look-alike host name in punycode.
  const { href, host: site } = new URL(String(params.url));
  const body = [["Site     ", toned("bold", site)], `Address  ${spelledOut(href)}`, "", message];
  const question = consent(
    `The MCP server "${server}" wants to open a web page`,
    body,
    "Open it in the browser",
    "Decline",
  );
  const answer = await ask({ ...question, copy: href }, signal);
  if (answer?.value !== "yes") return { action: answer ? "decline" : "cancel" };
  await openInBrowser(host, href);
  return { action: "accept" };
}

/** A server can refuse a call until the user has been to some pages. True when they have, and want it sent again. */
export async function visitPages(
  host: Host,
  ask: Ask,
  server: string,
  pages: unknown,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  for (const page of arrayOr(pages).slice(0, 5)) {
    const { action } = await elicit(host, ask, server, { ...objectOr(page), mode: "url" }, signal);
    if (action !== "accept") return false;
  }
  const question = consent(
    `The MCP server "${server}" is waiting for you`,
    ["Finish in the browser, then go on."],
    "Send the call again",
  );
  return (await ask(question, signal))?.value === "yes";
}
