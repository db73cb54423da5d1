import type { Ask } from "../../shared/dialog.ts";
import { objectOr } from "../../shared/json.ts";
import { plain } from "../../shared/text.ts";
import { canAnswer, type Exchange } from "./exchange.ts";

const ELICIT = "elicitation/create";

/** Asks for a consent through the client's elicitation. Accepting allows the call once, unless the user picks more. */
export function askThrough(exchange: Exchange): Ask | undefined {
  if (!canAnswer(exchange.client, ELICIT)) return undefined;
  return async (dialog, signal) => {
    if (dialog.kind !== "menu") return undefined;
    const allowing = dialog.options.filter(
      ({ value, unavailable }) => !unavailable && !["no", "none"].includes(value),
    );
    const allow = {
      type: "string",
      title: "Allow",
      enum: allowing.map(({ value }) => value),
      enumNames: allowing.map(({ label, detail }) => (detail ? `${label} (${detail})` : label)),
      default: "yes",
    };
    const message = [dialog.title, ...(dialog.body ?? []).map(plain)].join("\n");
    const params = { message, requestedSchema: { type: "object", properties: { allow } } };
    const { action, content } = await exchange.request(ELICIT, params, signal);
    const value = String(objectOr(content).allow ?? "yes");
    return action === "accept" && allow.enum.includes(value)
      ? { key: "enter", value, values: {} }
      : undefined;
  };
}
