// The form for a resource template, which is a URI such as `repo://{owner}/{name}{?branch}`.
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import type { Field, Values } from "../../../shared/form.ts";
import { dropEmptyValues } from "../../../shared/prompt-form.ts";

/** Undefined for a plain URI, and for a template that isn't valid. */
function parseTemplate(uri: string): UriTemplate | undefined {
  try {
    return UriTemplate.isTemplate(uri) ? new UriTemplate(uri) : undefined;
  } catch {
    return undefined;
  }
}

export const isTemplate = (uri: string): boolean => parseTemplate(uri) !== undefined;

export function listTemplateFields(template: string): Field[] {
  const withoutQuery = template.replace(/\{[?&][^}]*\}/g, "");
  const requiredNames = parseTemplate(withoutQuery)?.variableNames ?? [];

  return [...new Set(parseTemplate(template)?.variableNames)].map((name) => ({
    name,
    label: name,
    kind: "text",
    required: requiredNames.includes(name),
  }));
}

export const expandTemplate = (template: string, values: Values): string =>
  parseTemplate(template)?.expand(dropEmptyValues(values)) ?? template;
