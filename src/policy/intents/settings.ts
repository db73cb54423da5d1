// Changes to `settings.approveTools`, which holds for many servers.
import { findWrittenKey, readFields } from "../../shared/fields.ts";
import type { JsonObject, Patch } from "../../shared/json.ts";
import { policySettingsSchema, QUESTIONS_FIELD } from "../fields.ts";
import { readQuestionSetting } from "../read.ts";
import type { ServerTools } from "../types.ts";
import { printQuestions } from "../write/write.ts";
import { filterStillAsked, tidyItems } from "./questions.ts";

/** The patches to a `settings` object that end its questions about these tools of one server. */
export function exceptFromSetting(
  settings: JsonObject,
  keys: string[],
  server: ServerTools,
): Patch[] {
  const { values } = readFields(policySettingsSchema, settings);
  const items = readQuestionSetting(values, { file: "" })?.items ?? [];

  const exceptions = filterStillAsked(items, keys, server).map((key) => `!${server.name}/${key}`);
  const next = tidyItems([...items, ...exceptions]);
  if (next.length === items.length) return [];

  const field = findWrittenKey(QUESTIONS_FIELD, settings);

  return [{ path: [field], value: printQuestions(next, settings[field]) }];
}
