// Asks a served client's user about a call, with a form in that client.
import {
  type Answer,
  type Ask,
  type Dialog,
  type Form,
  isPlainTextForm,
  type Menu,
} from "../../shared/dialog.ts";
import { type JsonObject, mapValues, objectOr } from "../../shared/json.ts";
import { toPlainText } from "../../shared/text.ts";
import { canAnswer, type Exchange } from "./exchange.ts";

const ELICIT = "elicitation/create";

/** Gives what the user entered, or undefined if they declined. */
type Elicit = (schema: JsonObject) => Promise<JsonObject | undefined>;

/**
 * Some clients accept a form without showing it to anyone, with no content or with its defaults.
 * So there is no default, the first choice refuses, and only a choice that was made counts.
 */
async function askMenu(menu: Menu, elicit: Elicit): Promise<Answer | undefined> {
  const options = menu.options.filter(({ unavailable }) => !unavailable);
  const allow = {
    type: "string",
    title: "Your answer",
    enum: options.map(({ value }) => value),
    enumNames: options.map(({ label, detail }) => (detail ? `${label} (${detail})` : label)),
  };

  const content = await elicit({ properties: { allow }, required: ["allow"] });
  const value = allow.enum.find((choice) => choice === content?.allow);

  return value === undefined ? undefined : { key: "enter", value, values: {} };
}

async function askForm({ fields }: Form, elicit: Elicit): Promise<Answer | undefined> {
  const properties = fields.map(({ name, label, help }) => [
    name,
    { type: "string", title: label, description: help },
  ]);
  const content = await elicit({ properties: Object.fromEntries(properties) });

  return content && { key: "enter", value: "", values: mapValues(content, String) };
}

const formatMessage = ({ title, body = [] }: Dialog): string =>
  [title, ...body.map(toPlainText)].join("\n");

/** Undefined if the client has no forms. */
export function createApprovalPrompt(exchange: Exchange): Ask | undefined {
  if (!canAnswer(exchange.client, ELICIT)) return undefined;

  return async (dialog, signal) => {
    const elicit: Elicit = async (schema) => {
      const params = {
        message: formatMessage(dialog),
        requestedSchema: { type: "object", ...schema },
      };
      const { action, content } = await exchange.request(ELICIT, params, signal);

      return action === "accept" ? objectOr(content) : undefined;
    };

    if (dialog.kind === "menu") return askMenu(dialog, elicit);

    return isPlainTextForm(dialog) ? askForm(dialog, elicit) : undefined;
  };
}
