import { convertContentsToResult } from "../../runtime/tools/content.ts";
import { fetchPrompt, joinPromptMessages } from "../../runtime/tools/prompts.ts";
import { fetchAllResources, readResource } from "../../runtime/tools/resources.ts";
import type { Prompt } from "../../shared/catalog.ts";
import type { Values } from "../../shared/form.ts";
import { stringOr } from "../../shared/json.ts";
import { dropEmptyValues } from "../../shared/prompt-form.ts";
import type { CommandContext } from "./context.ts";
import { runInScreen } from "./run-in-screen.ts";
import type { ListedResource, ScreenRoute } from "./store/routes.ts";

async function listResourcesAndTemplates(
  { manager }: CommandContext,
  server: string,
  signal: AbortSignal,
): Promise<ListedResource[]> {
  const lists = await Promise.all([
    fetchAllResources(manager, server, "resources", signal),
    fetchAllResources(manager, server, "resourceTemplates", signal),
  ]);

  return lists.flat().map((item) => {
    const uri = String(item.uri ?? item.uriTemplate);

    return { uri, name: stringOr(item.name) ?? uri, description: stringOr(item.description) ?? "" };
  });
}

export async function browseResources(context: CommandContext, server: string): Promise<void> {
  const screen = context.open<ScreenRoute<"resources">>({ kind: "resources", server });

  try {
    const listed = await context.waitInBackground(
      listResourcesAndTemplates(context, server, screen.signal),
    );

    screen.update({ listed });
  } catch (error) {
    if (screen.signal.aborted) return;

    screen.close();
    throw error;
  }
}

export function showResource(context: CommandContext, server: string, uri: string): Promise<void> {
  const screen = context.open<ScreenRoute<"resource">>({
    kind: "resource",
    server,
    title: uri,
    run: { kind: "running" },
  });

  return runInScreen(context, screen, server, async ({ signal }) =>
    convertContentsToResult(await readResource(context.manager, server, uri, signal)),
  );
}

export function showPrompt(
  context: CommandContext,
  server: string,
  prompt: Prompt,
  values: Values,
): Promise<void> {
  const title = `${server}/${prompt.name}`;
  const screen = context.open<ScreenRoute<"resource">>({
    kind: "resource",
    server,
    title,
    run: { kind: "running" },
  });

  return runInScreen(context, screen, server, async ({ signal }) =>
    joinPromptMessages(
      await fetchPrompt(context.manager, server, prompt, dropEmptyValues(values), signal),
    ),
  );
}
