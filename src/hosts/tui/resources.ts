import { allResources, contentsAsResult, readResource } from "../../runtime/tools/resources.ts";
import { stringOr } from "../../shared/json.ts";
import type { Context } from "./context.ts";
import { runFor } from "./running.ts";
import type { RouteOf } from "./store/routes.ts";

export async function browseResources(
  { manager, open, wait }: Context,
  server: string,
): Promise<void> {
  const screen = open<RouteOf<"resources">>({ kind: "resources", server });
  const { signal } = screen;
  try {
    const lists = await wait(
      Promise.all([
        allResources(manager, server, "resources", signal),
        allResources(manager, server, "resourceTemplates", signal),
      ]),
    );
    const listed = lists.flat().map((item) => {
      const uri = String(item.uri ?? item.uriTemplate);
      return {
        uri,
        name: stringOr(item.name) ?? uri,
        description: stringOr(item.description) ?? "",
      };
    });
    screen.update({ listed });
  } catch (error) {
    if (signal.aborted) return;
    screen.close();
    throw error;
  }
}

export function showResource(context: Context, server: string, uri: string): Promise<void> {
  const screen = context.open<RouteOf<"resource">>({
    kind: "resource",
    server,
    uri,
    run: { kind: "running" },
  });
  return runFor(context, screen, server, async ({ signal }) =>
    contentsAsResult(await readResource(context.manager, server, uri, signal)),
  );
}
