import { openAppsFor } from "../apps/listener.ts";
import { effectOf, type Tool } from "../model/catalog.ts";
import { argumentLines } from "../model/describe.ts";
import { consent } from "../model/dialog.ts";
import { type Field, fieldError, fieldsOf, valuesToJson } from "../model/form.ts";
import { isObject, type JsonObject, objectOr, parseJson } from "../model/json.ts";
import { describeReason } from "../model/reason.ts";
import { firstLine } from "../model/text.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import { toParameters } from "../tools/parameters.ts";
import type { Context } from "./context.ts";
import { runAndShow } from "./running.ts";

interface Draft {
  /** Undefined until the user has typed some. */
  args: JsonObject | undefined;
  asJson: boolean;
}

function formFields({ inputSchema }: Tool, args: JsonObject | undefined): Field[] {
  const schema = toParameters(inputSchema);
  if (!args) return fieldsOf(schema);
  const filled = Object.entries(objectOr(schema.properties)).map(([name, property]) => [
    name,
    { ...objectOr(property), default: args[name] },
  ]);
  return fieldsOf({ ...schema, properties: Object.fromEntries(filled) });
}

async function askArguments(
  context: Context,
  title: string,
  tool: Tool,
  { args, asJson }: Draft,
): Promise<Draft | undefined> {
  const json: Field = {
    name: "json",
    label: "Arguments",
    kind: "json",
    required: true,
    initial: JSON.stringify(args ?? {}),
  };
  const fields = asJson ? [json] : formFields(tool, args);
  const answer = await context.ask({
    kind: "form",
    title,
    body: [firstLine(tool.description)],
    fields,
    enter: "run",
    keys: { "ctrl+r": asJson ? "form" : "raw JSON" },
    check: (values) =>
      asJson && !isObject(parseJson(values.json ?? ""))
        ? "The arguments must be a JSON object"
        : undefined,
  });
  if (!answer) return undefined;
  const typed = valuesToJson(
    fields.filter((field) => !fieldError(field, answer.values[field.name] ?? "")),
    answer.values,
  );
  const draft = { args: asJson ? objectOr(typed.json ?? args) : typed, asJson };
  return answer.key === "enter"
    ? draft
    : askArguments(context, title, tool, { ...draft, asJson: !asJson });
}

/** The user may run any tool by hand, but confirms one that could change something, or that a rule restricts. */
function warningsFor({ tool, access, because }: ToolRow): string[] {
  const effect = effectOf(tool);
  const says =
    effect === "unlabelled" ? "doesn't say what this tool changes" : `marks this tool "${effect}"`;
  const rule = access === "ask" ? "It asks first" : "It is hidden from the model";
  return [
    ...(effect === "read-only" ? [] : [`The server ${says}.`]),
    ...(access === "allow" ? [] : [`${rule} (${describeReason(because)}).`]),
  ];
}

/** Runs a tool by hand, from a form made of its schema. */
export async function tryTool(
  context: Context,
  row: ToolRow,
  last: Draft = { args: undefined, asJson: false },
): Promise<void> {
  const { server, tool } = row;
  const title = `Try ${server}/${tool.name}`;
  const draft = await askArguments(context, title, tool, last);
  if (!draft) return;
  const args = draft.args ?? {};
  const warnings = warningsFor(row);
  if (warnings.length > 0) {
    const body = [`${warnings.join(" ")} It runs for real.`, "", ...argumentLines(args)];
    if ((await context.ask(consent(`Run ${tool.name}?`, body, "Run it")))?.value !== "yes")
      return tryTool(context, row, draft);
  }
  const { manager } = context;
  openAppsFor(manager);
  const answer = await runAndShow(context, { server, title, keys: { t: "try again" } }, (options) =>
    manager.calls.call(
      { server, name: tool.name, args, seen: tool },
      { ...options, kind: "user", onNotice: context.say },
    ),
  );
  if (answer?.key !== "t") return;
  const current = toolRows(manager.server(server)).find(({ key }) => key === row.key);
  return tryTool(context, current ?? row, draft);
}
