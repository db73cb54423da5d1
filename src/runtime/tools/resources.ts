import { arrayOr, isObject, type JsonObject, objectOr } from "../../shared/json.ts";
import { readPages } from "../catalog/pages.ts";
import { RequestFailure } from "../connection/connection.ts";
import { METHOD_NOT_FOUND } from "../connection/errors.ts";
import type { ServerRequester } from "../interfaces.ts";

export type ResourceKind = "resources" | "resourceTemplates";

const LIST_METHODS: Record<ResourceKind, string> = {
  resources: "resources/list",
  resourceTemplates: "resources/templates/list",
};

export function fetchResourcePage(
  manager: ServerRequester,
  server: string,
  kind: ResourceKind,
  params: JsonObject,
  signal?: AbortSignal,
): Promise<JsonObject> {
  return manager.request(server, LIST_METHODS[kind], params, { signal }).catch((error: unknown) => {
    // A server that has resources need not support templates.
    const isUnsupported = error instanceof RequestFailure && error.code === METHOD_NOT_FOUND;
    if (kind === "resourceTemplates" && isUnsupported) return {};

    throw error;
  });
}

export async function fetchAllResources(
  manager: ServerRequester,
  server: string,
  kind: ResourceKind,
  signal?: AbortSignal,
): Promise<JsonObject[]> {
  const { items } = await readPages(kind, (params) =>
    fetchResourcePage(manager, server, kind, params, signal),
  );

  return items.filter(isObject);
}

export async function readResource(
  manager: ServerRequester,
  server: string,
  uri: string,
  signal?: AbortSignal,
): Promise<JsonObject[]> {
  const { contents } = await manager.request(server, "resources/read", { uri }, { signal });

  return arrayOr(contents)
    .map(objectOr)
    .filter(({ text, blob }) => typeof (text ?? blob) === "string")
    .map((item) => ({ uri, ...item }));
}
