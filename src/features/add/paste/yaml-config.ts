// Reads the YAML of Goose, Continue, LibreChat, Hermes and others, and gives it the shape of the usual JSON.
import { parseYaml } from "../../../config/text/yaml.ts";
import {
  arrayOr,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../../shared/json.ts";

function convertGooseExtension(extension: JsonObject): JsonObject {
  const { cmd, uri, envs, env_keys, available_tools, type, name, bundled, ...otherFields } =
    extension;
  const variables = arrayOr(env_keys).map((key) => [key, `\${${key}}`]);

  return {
    ...otherFields,
    // To Goose, an empty list means every tool.
    ...omitEmptyValues({
      type: type === "sse" ? type : undefined,
      command: cmd,
      url: uri,
      env: { ...Object.fromEntries(variables), ...objectOr(envs) },
      includeTools: available_tools,
    }),
  };
}

/** Hermes has its lists of tools inside `tools`. */
function liftToolLists(entry: unknown): unknown {
  if (!isObject(entry) || !isObject(entry.tools)) return entry;

  const { include, exclude, resources, ...otherSettings } = entry.tools;
  const lists = Object.entries({ includeTools: include, excludeTools: exclude, resources });

  return {
    ...entry,
    tools: otherSettings,
    ...Object.fromEntries(lists.filter(([, value]) => value !== undefined && value !== true)),
  };
}

export function readYamlConfig(text: string, label: string): JsonObject {
  const parsed = parseYaml(text, label, { keepsNumbersAsText: true });
  if (Array.isArray(parsed)) return { mcpServers: parsed };

  const { extensions, mcp_servers, ...file } = objectOr(parsed);

  if (isObject(mcp_servers)) return { ...file, mcpServers: mapValues(mcp_servers, liftToolLists) };
  if (!isObject(extensions)) return objectOr(parsed);

  // Goose's other extensions are built into it.
  const servers = Object.entries(mapValues(extensions, objectOr)).filter(
    ([, { cmd, uri }]) => cmd || uri,
  );

  return { ...file, mcpServers: mapValues(Object.fromEntries(servers), convertGooseExtension) };
}
