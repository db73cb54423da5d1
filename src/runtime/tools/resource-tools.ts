import { outputLimit } from "../../config/output-limit.ts";
import { type ActiveServer, isActive } from "../../config/server.ts";
import type { SaveOutput } from "../../shared/files/outputs.ts";
import { arrayOr, isObject, type JsonObject, stringOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { Requests } from "../interfaces.ts";
import { listResourceServers, listServersLinkingTo } from "./resource-access.ts";

import {
  allResources,
  contentsAsResult,
  type ResourceKind,
  readResource,
  resourcePage,
} from "./resources.ts";
import { limitOutput, type ModelOutput, READ_RESOURCE, toModelContent } from "./results.ts";

export interface ResourceTool {
  name: string;
  description: string;
  parameters: JsonObject;
  outputSchema: JsonObject;
  run(
    manager: Requests,
    params: JsonObject,
    signal: AbortSignal | undefined,
    save: SaveOutput,
  ): Promise<ModelOutput>;
}

const text = { type: "string" };
const described = (description: string): JsonObject => ({ ...text, description });
const object = (properties: JsonObject, required: string[]): JsonObject => ({
  type: "object",
  properties,
  required,
});
const listOf = (items: JsonObject): JsonObject => ({ type: "array", items });
const argument = (value: unknown): string | undefined => stringOr(value)?.trim() || undefined;

async function serverNamed(
  manager: Requests,
  name: string,
  signal: AbortSignal | undefined,
): Promise<ActiveServer> {
  await manager.connectAll(
    manager
      .servers()
      .filter((server) => server.name === name && isActive(server) && !server.catalog),
    signal,
  );
  const servers = listResourceServers(manager.store.getState());
  const server = servers.find((each) => each.name === name);
  if (server) return server;
  const others =
    servers.length > 0
      ? `. Servers with resources: ${servers.map((each) => each.name).join(", ")}`
      : "";
  throw new Error(`MCP server "${name}" has no resources${others}`);
}

/** An app's interface is for the browser, and icons and `_meta` are for clients: the model gets none of them. */
function forModel(server: string, items: unknown[]): JsonObject[] {
  const isApp = ({ uri, uriTemplate, mimeType }: JsonObject): boolean =>
    String(uri ?? uriTemplate).startsWith("ui://") ||
    /profile\s*=\s*"?mcp-app/i.test(String(mimeType));
  return items
    .filter(isObject)
    .filter((item) => !isApp(item))
    .map(({ _meta, icons, ...item }) => ({ server, ...item }));
}

async function listEverywhere(
  manager: Requests,
  kind: ResourceKind,
  signal: AbortSignal | undefined,
): Promise<JsonObject> {
  const names = listResourceServers(manager.store.getState()).map(({ name }) => name);
  const lists = await Promise.all(
    names
      .sort((a, b) => a.localeCompare(b))
      .map((server) =>
        allResources(manager, server, kind, signal).then(
          (items) => ({ items: forModel(server, items), errors: [] }),
          (error: unknown) => ({ items: [], errors: [{ server, error: getErrorMessage(error) }] }),
        ),
      ),
  );
  const errors = lists.flatMap((list) => list.errors);
  return { [kind]: lists.flatMap((list) => list.items), ...(errors.length > 0 ? { errors } : {}) };
}

function listingTool(
  name: string,
  description: string,
  kind: ResourceKind,
  address: JsonObject,
  more: JsonObject,
): ResourceTool {
  const fields = {
    server: text,
    ...address,
    name: text,
    title: text,
    description: text,
    mimeType: text,
    ...more,
  };
  const items = listOf(object(fields, ["server", ...Object.keys(address), "name"]));
  const errors = listOf(object({ server: text, error: text }, ["server", "error"]));
  return {
    name,
    description,
    parameters: {
      type: "object",
      properties: {
        server: described("Only this server, a page at a time"),
        cursor: described("The nextCursor of that server's last page"),
      },
      additionalProperties: false,
    },
    outputSchema: object({ server: text, [kind]: items, nextCursor: text, errors }, [kind]),
    async run(manager, params, signal, save) {
      const [wanted, cursor] = [argument(params.server), argument(params.cursor)];
      if (cursor && !wanted)
        throw new Error("A cursor belongs to one server: give that server too");
      const server = wanted ? await serverNamed(manager, wanted, signal) : undefined;
      const page =
        wanted && (await resourcePage(manager, wanted, kind, cursor ? { cursor } : {}, signal));
      const payload = page
        ? {
            server: wanted,
            [kind]: forModel(wanted, arrayOr(page[kind])),
            ...(page.nextCursor ? { nextCursor: page.nextCursor } : {}),
          }
        : await listEverywhere(manager, kind, signal);
      const { bytes } = outputLimit(manager.store.getState().settings, server?.config);
      const result = await limitOutput(
        [{ type: "text", text: JSON.stringify(payload) }],
        bytes,
        save,
      );
      return { ...result, structuredContent: payload };
    },
  };
}

const readTool: ResourceTool = {
  name: READ_RESOURCE,
  description: "Read one MCP resource, by its server and URI.",
  parameters: {
    ...object(
      {
        server: described("The server that lists it"),
        uri: described("Its URI, or a filled-in template"),
      },
      ["server", "uri"],
    ),
    additionalProperties: false,
  },
  outputSchema: object(
    {
      server: text,
      uri: text,
      contents: listOf({
        anyOf: [
          object({ uri: text, mimeType: text, text }, ["uri", "text"]),
          object({ uri: text, mimeType: text, blob: described("base64") }, ["uri", "blob"]),
        ],
      }),
    },
    ["server", "uri", "contents"],
  ),
  async run(manager, params, signal, save) {
    const wanted = argument(params.server) ?? "";
    const uri = argument(params.uri) ?? "";

    const linking = listServersLinkingTo(manager.store.getState(), uri).find(
      ({ name }) => name === wanted,
    );
    const { name, config } = linking ?? (await serverNamed(manager, wanted, signal));

    const contents = await readResource(manager, name, uri, signal);
    const content = await toModelContent(name, contentsAsResult(contents), false, save);
    if (content.length === 0) content.push({ type: "text", text: `Resource ${uri} is empty.` });
    const { bytes } = outputLimit(manager.store.getState().settings, config);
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
  listingTool(
    "list_mcp_resources",
    "List the data that MCP servers share, such as files and database schemas. Look here before searching the web.",
    "resources",
    { uri: text },
    { size: { type: "number" } },
  ),
  listingTool(
    "list_mcp_resource_templates",
    "List URI templates for the MCP resources that take parameters. Fill one in, then read it.",
    "resourceTemplates",
    { uriTemplate: described("An RFC 6570 template") },
    {},
  ),
  readTool,
];
