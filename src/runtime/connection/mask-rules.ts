// The parts of a server's messages that are not masked in the usual way. Whatever is not named here
// is masked.

/**
 * What to do with a value. The rule for a list applies to each of its items.
 *
 * - `keep`: leave it as it is.
 * - `omit`: leave it out if it holds a secret. It is a suggestion, and a masked one would be sent back as if it were real.
 * - `schema`: a JSON Schema, whose names and allowed values we answer with.
 * - `data`: the server's own data, where a field's name or a number may be a secret too.
 * - `request`: a whole request inside a result, which follows the rules of its own method.
 * - An object has the rules for its fields. `*` is any field, and keeps the field's name.
 */
export type Rule = "keep" | "omit" | "schema" | "data" | "request" | FieldRules;

export interface FieldRules {
  [field: string]: Rule;
}

export interface MethodRules {
  /** The model or the user reads it as a description, so paths and plain settings stay in it. */
  isDescription?: boolean;
  /** For the params of a request or a notification, or for the result of one of our requests. */
  fields: FieldRules;
}

/** Identifiers that any message may have. We send them back, or match them with what we sent. */
export const COMMON_FIELDS: FieldRules = {
  nextCursor: "keep",
  requestState: "keep",
  taskId: "keep",
  task: { taskId: "keep" },
  inputRequests: { "*": "request" },
  _meta: {
    progressToken: "keep",
    "io.modelcontextprotocol/related-task": { taskId: "keep" },
    "io.modelcontextprotocol/subscriptionId": "keep",
  },
};

/** The browser must get the page's real address. */
const WEB_PAGE: FieldRules = { url: "keep", elicitationId: "keep" };

export const ERROR_FIELDS: FieldRules = { code: "keep", data: "data" };

/** For the error that asks the user to visit some pages first. */
export const VISIT_PAGES_FIELDS: FieldRules = { code: "keep", data: { elicitations: WEB_PAGE } };

/** A model may write a tool's result back, and would then save the mask in place of the value. */
const TOOL_RESULT: MethodRules = {
  fields: { content: "keep", structuredContent: "keep", _meta: "keep" },
};

/** A mask would damage base64 `data`. */
const MESSAGES: FieldRules = {
  messages: { content: { data: "keep", uri: "keep", resource: "keep" } },
};

/** An app's address, and the sites that its page may use. */
const APP_META: FieldRules = { ui: "keep", "ui/resourceUri": "keep" };

const SKILL: FieldRules = { uri: "keep", resources: "keep", frontmatter: { name: "keep" } };

const description = (fields: FieldRules): MethodRules => ({ isDescription: true, fields });

export const METHOD_RULES: Record<string, MethodRules> = {
  initialize: description({ protocolVersion: "keep" }),
  "server/discover": description({ supportedVersions: "keep" }),

  "tools/list": description({
    tools: { name: "keep", inputSchema: "schema", outputSchema: "schema", _meta: APP_META },
  }),
  "tools/call": TOOL_RESULT,
  "tasks/result": TOOL_RESULT,
  "tasks/get": { fields: { result: TOOL_RESULT.fields, error: ERROR_FIELDS } },

  "skills/list": description({ skills: SKILL }),
  "skills/get": description({ skill: SKILL }),
  "resources/directory/read": description({ resources: { uri: "keep" } }),

  "resources/list": description({ resources: { uri: "keep", _meta: APP_META } }),
  "resources/templates/list": description({ resourceTemplates: { uriTemplate: "keep" } }),
  "resources/read": { fields: { contents: "keep" } },

  "prompts/list": description({ prompts: { name: "keep", arguments: { name: "keep" } } }),
  "prompts/get": description(MESSAGES),
  "completion/complete": description({ completion: { values: "omit" } }),

  "elicitation/create": description({ ...WEB_PAGE, requestedSchema: "schema" }),
  "sampling/createMessage": description(MESSAGES),

  "notifications/message": { fields: { data: "data" } },
  "notifications/progress": { fields: { progressToken: "keep" } },
  "notifications/cancelled": { fields: { requestId: "keep" } },
  "notifications/elicitation/complete": { fields: { elicitationId: "keep" } },
  "notifications/resources/updated": { fields: { uri: "keep" } },
  "notifications/subscriptions/acknowledged": { fields: { notifications: "keep" } },
};

const SCHEMAS_BY_NAME: FieldRules = { "*": "schema" };

/** The rules for the keywords of a schema. Any other keyword is read as a schema itself. */
export const SCHEMA_FIELDS: FieldRules = {
  properties: SCHEMAS_BY_NAME,
  patternProperties: SCHEMAS_BY_NAME,
  $defs: SCHEMAS_BY_NAME,
  definitions: SCHEMAS_BY_NAME,
  $ref: "keep",
  required: "keep",
  enum: "keep",
  const: "keep",
  pattern: "keep",
  "x-mcp-header": "keep",
  default: "omit",
};

/**
 * Fields that hold one of the protocol's own words. Such a word stays even if a secret happens to equal it:
 * the password `user` must not break `"role": "user"`.
 */
export const KEYWORD_FIELDS = new Set([
  "audience",
  "cacheScope",
  "format",
  "includeContext",
  "level",
  "mode",
  "resultType",
  "role",
  "status",
  "taskSupport",
  "type",
]);
