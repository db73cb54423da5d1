// Codex expands no variables in its values. It has fields that name a variable instead.
import { type JsonObject, omitEmptyValues } from "../../../shared/json.ts";
import {
  type ExportFormat,
  type LocalServer,
  listScopes,
  type PlainRules,
  type RemoteServer,
  toSeconds,
} from "../../write/export-format.ts";

const readVariable = (value: string): string | undefined => /^\$\{(\w+)(?::-)?\}$/.exec(value)?.[1];

function writeLocal(server: LocalServer): JsonObject {
  const { command, args, env, inheritedVariables, cwd, timeoutMs } = server;
  const { passedOn = [], fixed = [] } = Object.groupBy(Object.entries(env), ([name, value]) =>
    readVariable(value) === name ? "passedOn" : "fixed",
  );

  return {
    command,
    args,
    env: Object.fromEntries(fixed),
    env_vars: [...new Set([...inheritedVariables, ...passedOn.map(([name]) => name)])],
    cwd,
    tool_timeout_sec: toSeconds(timeoutMs),
  };
}

function writeRemote({
  type,
  url,
  headers,
  oauth,
  timeoutMs,
}: RemoteServer): JsonObject | undefined {
  if (type === "sse") return undefined;

  const fixed: JsonObject = {};
  const fromVariables: JsonObject = {};
  let bearerVariable: string | undefined;

  for (const [name, value] of Object.entries(headers)) {
    const isBearer = name.toLowerCase() === "authorization" && value.startsWith("Bearer ");
    const variable = readVariable(isBearer ? value.slice("Bearer ".length) : value);

    if (!variable) fixed[name] = value;
    else if (isBearer) bearerVariable = variable;
    else fromVariables[name] = variable;
  }

  return {
    url,
    bearer_token_env_var: bearerVariable,
    http_headers: fixed,
    env_http_headers: fromVariables,
    scopes: listScopes(oauth),
    oauth: { client_id: oauth.clientId, client_secret: oauth.clientSecret },
    tool_timeout_sec: toSeconds(timeoutMs),
  };
}

function chooseDefaultMode({ asked, asksForWrites }: PlainRules): string | undefined {
  if (asked.patterns.includes("*")) return "prompt";

  return asksForWrites ? "writes" : undefined;
}

function writeEntryRules(rules: PlainRules): JsonObject {
  const { isOn, hidden, asked, kept, notAsked } = rules;
  const defaultMode = chooseDefaultMode(rules);

  const setMode = (tools: string[], mode: string): JsonObject =>
    Object.fromEntries(tools.map((tool) => [tool, { approval_mode: mode }]));

  const fields = omitEmptyValues({
    enabled: isOn ? undefined : false,
    disabled_tools: kept ? [] : hidden.names,
    default_tools_approval_mode: defaultMode,
    tools: {
      ...setMode(defaultMode ? notAsked : [], "approve"),
      ...setMode(defaultMode === "prompt" ? [] : asked.names, "prompt"),
    },
  });

  return kept ? { ...fields, enabled_tools: kept } : fields;
}

export const CODEX_EXPORT_FORMAT: ExportFormat = { writeLocal, writeRemote, writeEntryRules };
