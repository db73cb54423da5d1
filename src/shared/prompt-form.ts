import type { Prompt } from "./catalog.ts";
import type { Field, Values } from "./form.ts";
import { getOwn } from "./json.ts";

export const listPromptFields = (prompt: Prompt, given: Values = {}): Field[] =>
  prompt.arguments.map(({ name, description, required }) => ({
    name,
    label: name,
    kind: "text",
    required,
    help: description,
    initial: getOwn(given, name),
  }));

export const dropEmptyValues = (values: Values): Values =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== ""));
