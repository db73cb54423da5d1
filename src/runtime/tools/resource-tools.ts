import { getOutputLimit } from "../../config/output-limit.ts";
import type { Server } from "../../config/server.ts";
import { type ActiveServer, isActive } from "../../config/server.ts";
import type { SaveOutput } from "../../shared/files/outputs.ts";
import { arrayOr, isObject, type JsonObject, stringOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { ServerRequester } from "../interfaces.ts";
import { checkIsNoClosedSkillFile, isClosedSkillFile } from "../skills/access.ts";
import { convertContentsToResult, READ_RESOURCE, toModelContent } from "./content.ts";
import { listResourceServers, listServersLinkingTo } from "./resource-access.ts";
import {
  fetchAllResources,
  fetchResourcePage,
  type ResourceKind,
  readResource,
} from "./resources.ts";
import { limitOutput, type ModelOutput } from "./results.ts";

export interface ResourceTool {
  name: string;
  description: string;
  parameters: JsonObject;
  outputSchema: JsonObject;
  run(
    manager: ServerRequester,
    params: JsonObject,
    signal: AbortSignal | undefined,
    save: SaveOutput,
  ): Promise<ModelOutput>;
}

const STRING = { type: "string" };

const stringSchema = (description: string): JsonObject => ({ ...STRING, description });
const arraySchema = (items: JsonObject): JsonObject => ({ type: "array", items });
const objectSchema = (properties: JsonObject, required: string[]): JsonObject => ({
  type: "object",
  properties,
  required,
});

const readArgument = (value: unknown): string | undefined => stringOr(value)?.trim() || undefined;

/** Throws unless the model may read this server's resources. Starts it if its catalog is unknown. */
async function requireResourceServer(
  manager: ServerRequester,
  name: string,
  signal: AbortSignal | undefined,
): Promise<ActiveServer> {
  const uncached = manager
    .servers()
    .filter((server) => server.name === name && isActive(server) && !server.catalog);
  await manager.connectAll(uncached, signal);

  const servers = listResourceServers(manager.store.getState());
  const found = servers.find((server) => server.name === name);
  if (found) return found;

  const names = servers.map((server) => server.name);
  const hint = names.length > 0 ? `. Servers with resources: ${names.join(", ")}` : "";

  throw new Error(`MCP server "${name}" has no resources${hint}`);
}

/** An app's interface is for the browser, and icons and `_meta` are for clients: the model gets none of them. */
function prepareForModel(server: Server, items: unknown[]): JsonObject[] {
  const isApp = ({ uri, uriTemplate, mimeType }: JsonObject): boolean =>
    String(uri ?? uriTemplate).startsWith("ui://") ||
    /profile\s*=\s*"?mcp-app/i.test(String(mimeType));

  return items
    .filter(isObject)
    .filter((item) => !isApp(item) && !isClosedSkillFile(server, String(item.uri)))
    .map(({ _meta, icons, ...item }) => ({ server: server.name, ...item }));
}

/** One server's failure is reported beside the resources of the others. */
async function listFromAllServers(
  manager: ServerRequester,
  kind: ResourceKind,
  signal: AbortSignal | undefined,
): Promise<JsonObject> {
  const names = listResourceServers(manager.store.getState())
    .map(({ name }) => name)
    .sort((a, b) => a.localeCompare(b));

  const lists = await Promise.all(
    names.map(async (server) => {
      try {
        const items = await fetchAllResources(manager, server, kind, signal);

        return { items: prepareForModel(manager.server(server), items), errors: [] };
      } catch (error) {
        return { items: [], errors: [{ server, error: getErrorMessage(error) }] };
      }
    }),
  );

  const items = lists.flatMap((list) => list.items);
  const errors = lists.flatMap((list) => list.errors);

  return errors.length > 0 ? { [kind]: items, errors } : { [kind]: items };
}

async function listOnePage(
  manager: ServerRequester,
  server: string,
  kind: ResourceKind,
  cursor: string | undefined,
  signal: AbortSignal | undefined,
): Promise<JsonObject> {
  const page = await fetchResourcePage(manager, server, kind, cursor ? { cursor } : {}, signal);
  const payload = { server, [kind]: prepareForModel(manager.server(server), arrayOr(page[kind])) };

  return page.nextCursor ? { ...payload, nextCursor: page.nextCursor } : payload;
}

function createListingTool(
  name: string,
  description: string,
  kind: ResourceKind,
  addressField: JsonObject,
  extraFields: JsonObject,
): ResourceTool {
  const fields = {
    server: STRING,
    ...addressField,
    name: STRING,
    title: STRING,
    description: STRING,
    mimeType: STRING,
    ...extraFields,
  };
  const items = arraySchema(objectSchema(fields, ["server", ...Object.keys(addressField), "name"]));
  const errors = arraySchema(objectSchema({ server: STRING, error: STRING }, ["server", "error"]));

  return {
    name,
    description,
    parameters: {
      type: "object",
      properties: {
        server: stringSchema("Only this server, a page at a time"),
        cursor: stringSchema("The nextCursor of that server's last page"),
      },
      additionalProperties: false,
    },
    outputSchema: objectSchema({ server: STRING, [kind]: items, nextCursor: STRING, errors }, [
      kind,
    ]),
    async run(manager, params, signal, save) {
      const serverName = readArgument(params.server);
      const cursor = readArgument(params.cursor);
      if (cursor && !serverName)
        throw new Error("A cursor belongs to one server: give that server too");

      const server = serverName
        ? await requireResourceServer(manager, serverName, signal)
        : undefined;
      const payload = server
        ? await listOnePage(manager, server.name, kind, cursor, signal)
        : await listFromAllServers(manager, kind, signal);

      const { bytes } = getOutputLimit(manager.store.getState().settings, server?.config);
      const result = await limitOutput(
        [{ type: "text", text: JSON.stringify(payload) }],
        bytes,
        save,
      );

      return { ...result, structuredContent: payload };
    },
  };
}

const READ_TOOL: ResourceTool = {
  name: READ_RESOURCE,
  description: "Read one MCP resource, by its server and URI.",
  parameters: {
    ...objectSchema(
      {
        server: stringSchema("The server that lists it"),
        uri: stringSchema("Its URI, or a filled-in template"),
      },
      ["server", "uri"],
    ),
    additionalProperties: false,
  },
  outputSchema: objectSchema(
    {
      server: STRING,
      uri: STRING,
      contents: arraySchema({
        anyOf: [
          objectSchema({ uri: STRING, mimeType: STRING, text: STRING }, ["uri", "text"]),
          objectSchema({ uri: STRING, mimeType: STRING, blob: stringSchema("base64") }, [
            "uri",
            "blob",
          ]),
        ],
      }),
    },
    ["server", "uri", "contents"],
  ),
  async run(manager, params, signal, save) {
    const serverName = readArgument(params.server) ?? "";
    const uri = readArgument(params.uri) ?? "";

    const linkingServer = listServersLinkingTo(manager.store.getState(), uri).find(
      ({ name }) => name === serverName,
    );
    const { name, config } =
      linkingServer ?? (await requireResourceServer(manager, serverName, signal));

    const contents = await readResource(manager, name, uri, signal);
    checkIsNoClosedSkillFile(manager.server(name), uri);

    const content = await toModelContent(name, convertContentsToResult(contents), false, save);
    if (content.length === 0) content.push({ type: "text", text: `Resource ${uri} is empty.` });

    const { bytes } = getOutputLimit(manager.store.getState().settings, config);
    const structuredContent = {
      server: name,
      uri,
      contents: contents.map(({ _meta, ...item }) => item),
    };

    return {
      ...(await limitOutput(content, bytes, save)),
      structuredContent,
    };
  },
};

export const RESOURCE_TOOLS: ResourceTool[] = [
  createListingTool(
    "list_mcp_resources",
    "List the data that MCP servers share, such as files and database schemas. Look here before searching the web.",
    "resources",
    { uri: STRING },
    { size: { type: "number" } },
  ),
  createListingTool(
    "list_mcp_resource_templates",
    "List URI templates for the MCP resources that take parameters. Fill one in, then read it.",
    "resourceTemplates",
    { uriTemplate: stringSchema("An RFC 6570 template") },
    {},
  ),
  READ_TOOL,
];
