import { type Ask, createConsentMenu } from "../../shared/dialog.ts";
import { createFormFields, valuesToJson } from "../../shared/form.ts";
import { arrayOr, type JsonObject, objectOr } from "../../shared/json.ts";
import { escapeControls, withTone } from "../../shared/text.ts";
import { isWebUrl } from "../../shared/url.ts";
import { openInBrowser } from "../browser.ts";
import type { Host } from "../host.ts";

const MAX_PAGES = 5;

/**
 * Asks the user a server's question. The action is `decline` if they refuse, and `cancel` on Esc.
 */
export function elicit(
  host: Host,
  ask: Ask,
  server: string,
  params: JsonObject,
  signal?: AbortSignal,
): Promise<JsonObject> {
  if (params.mode === "url") return askToOpenPage(host, ask, server, params, signal);
  return askWithForm(ask, server, params, signal);
}

async function askWithForm(
  ask: Ask,
  server: string,
  params: JsonObject,
  signal: AbortSignal | undefined,
): Promise<JsonObject> {
  const fields = createFormFields(objectOr(params.requestedSchema));

  const answer = await ask(
    {
      kind: "form",
      title: `The MCP server "${server}" asks`,
      body: [String(params.message ?? "")],
      fields,
      enter: "send",
      keys: { "ctrl+d": "decline" },
    },
    signal,
  );

  if (!answer) return { action: "cancel" };
  if (answer.key !== "enter") return { action: "decline" };

  return { action: "accept", content: valuesToJson(fields, answer.values) };
}

async function askToOpenPage(
  host: Host,
  ask: Ask,
  server: string,
  params: JsonObject,
  signal: AbortSignal | undefined,
): Promise<JsonObject> {
  if (!isWebUrl(String(params.url))) return { action: "decline" };

  // Parsing turns a look-alike host name into punycode, so the user can see that it differs.
  const { href, host: site } = new URL(String(params.url));
  const message = String(params.message ?? "");
  const body = [
    ["Site     ", withTone("bold", site)],
    `Address  ${escapeControls(href)}`,
    "",
    message,
  ];

  const question = createConsentMenu(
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

/**
 * A server can refuse a call until the user has visited some pages. Returns true when the user has
 * opened them all, and wants the call sent again.
 */
export async function visitPages(
  host: Host,
  ask: Ask,
  server: string,
  pages: unknown,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  for (const page of arrayOr(pages).slice(0, MAX_PAGES)) {
    const { action } = await askToOpenPage(host, ask, server, objectOr(page), signal);
    if (action !== "accept") return false;
  }

  const question = createConsentMenu(
    `The MCP server "${server}" is waiting for you`,
    ["Finish in the browser, then go on."],
    "Send the call again",
  );

  return (await ask(question, signal))?.value === "yes";
}
