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

/** The client's own "decline" stands for these. */
const PLAIN_REFUSALS = ["no", "none"];

/** Gives what the user entered, or undefined if they declined. */
type Elicit = (properties: JsonObject) => Promise<JsonObject | undefined>;

/** Accepting the form allows the call once, unless the user picks another option. */
async function askMenu(menu: Menu, elicit: Elicit): Promise<Answer | undefined> {
  const options = menu.options.filter(
    ({ value, unavailable }) => !unavailable && !PLAIN_REFUSALS.includes(value),
  );
  const allow = {
    type: "string",
    title: "Your answer",
    enum: options.map(({ value }) => value),
    enumNames: options.map(({ label, detail }) => (detail ? `${label} (${detail})` : label)),
    default: "yes",
  };

  const content = await elicit({ allow });
  const value = String(content?.allow ?? "yes");

  return content && allow.enum.includes(value) ? { key: "enter", value, values: {} } : undefined;
}

async function askForm({ fields }: Form, elicit: Elicit): Promise<Answer | undefined> {
  const properties = fields.map(({ name, label, help }) => [
    name,
    { type: "string", title: label, description: help },
  ]);
  const content = await elicit(Object.fromEntries(properties));

  return content && { key: "enter", value: "", values: mapValues(content, String) };
}

const formatMessage = ({ title, body = [] }: Dialog): string =>
  [title, ...body.map(toPlainText)].join("\n");

/** Undefined if the client has no forms. */
export function createApprovalPrompt(exchange: Exchange): Ask | undefined {
  if (!canAnswer(exchange.client, ELICIT)) return undefined;

  return async (dialog, signal) => {
    const elicit: Elicit = async (properties) => {
      const params = {
        message: formatMessage(dialog),
        requestedSchema: { type: "object", properties },
      };
      const { action, content } = await exchange.request(ELICIT, params, signal);

      return action === "accept" ? objectOr(content) : undefined;
    };

    if (dialog.kind === "menu") return askMenu(dialog, elicit);

    return isPlainTextForm(dialog) ? askForm(dialog, elicit) : undefined;
  };
}
