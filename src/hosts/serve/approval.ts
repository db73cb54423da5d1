import type { Ask } from "../../shared/dialog.ts";
import { objectOr } from "../../shared/json.ts";
import { toPlainText } from "../../shared/text.ts";
import { canAnswer, type Exchange } from "./exchange.ts";

const ELICIT = "elicitation/create";

/**
 * Returns a function that asks for approval with a form in the client, or undefined if the client has no forms.
 * Accepting the form allows the call once, unless the user picks another option. Declining it refuses the call.
 */
export function createApprovalPrompt(exchange: Exchange): Ask | undefined {
  if (!canAnswer(exchange.client, ELICIT)) return undefined;

  return async (dialog, signal) => {
    if (dialog.kind !== "menu") return undefined;

    const allowOptions = dialog.options.filter(
      ({ value, unavailable }) => !unavailable && !["no", "none"].includes(value),
    );
    const allow = {
      type: "string",
      title: "Allow",
      enum: allowOptions.map(({ value }) => value),
      enumNames: allowOptions.map(({ label, detail }) => (detail ? `${label} (${detail})` : label)),
      default: "yes",
    };
    const message = [dialog.title, ...(dialog.body ?? []).map(toPlainText)].join("\n");
    const params = { message, requestedSchema: { type: "object", properties: { allow } } };

    const { action, content } = await exchange.request(ELICIT, params, signal);
    const value = String(objectOr(content).allow ?? "yes");
    if (action !== "accept" || !allow.enum.includes(value)) return undefined;

    return { key: "enter", value, values: {} };
  };
}
